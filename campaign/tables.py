"""The one reader of tables as spreadsheets and loggers save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from campaign.errors import InputError
from campaign.physics.declare import File
from campaign.spec import units
from campaign.spec.files import read_text
from campaign.spec.values import read_typed

__all__ = ["Column", "Sheet", "read_table"]

Row = tuple[int, list[str]]  # a line number and its cells

_HEAD = 200  # rows searched for the separator and the header
_GAPS = ("", "nan", "n/a", "#n/a")
_BRACKETED = re.compile(r"(.*?)[\s_]*(?:\[(.*)\]|\((.*)\))", re.DOTALL)
_STARTS_AS_NUMBER = re.compile(r"[-+−]?[.,]?[0-9]")
_DIGITS = re.compile(r"([-+−]?)([0-9.,]*[0-9](?:[ '’\xa0\u202f][0-9]{3}(?![0-9])[0-9.,]*)*)(.*)", re.DOTALL)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*")


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", "_", name.strip()).casefold()


@dataclass(frozen=True)
class Column:
    """A column's header as typed, the name and unit in it, and its cells as typed."""

    source: str
    header: str
    name: str
    unit: str | None
    texts: Sequence[str]
    lines: Sequence[int]
    decimal_mark: "_DecimalMark"

    def called(self, name: str) -> "Column | None":
        """This column if it has that name, alone or before a unit, as in `load_N` or `speed km/h`."""
        if _plain(self.name) == _plain(name):
            return self
        for gap in re.finditer(r"[\s_,/]+", self.name) if self.unit is None else ():
            unit = self.name[gap.end() :].replace("_per_", "/")
            if _plain(self.name[: gap.start()]) == _plain(name) and units.is_unit(unit):
                return replace(self, name=self.name[: gap.start()], unit=unit)
        return None

    def error(self, row: int, text: str) -> InputError:
        return InputError(f"{self.source}:{self.lines[row]}: {self.header}: {text}")

    @property
    def cells(self) -> list[str]:
        """The cells, with every number given a decimal point and no thousands separator."""
        cells = []
        for row, text in enumerate(self.texts):
            try:
                cells.append(self.decimal_mark.standardise(text))
            except InputError as error:
                raise self.error(row, str(error)) from None
        return cells

    def numbers(self, unit: str, *, assume: str | None = None, blank: bool = False) -> NDArray[np.float64]:
        """The values in `unit`. They are in `assume` where neither the header nor the cell gives a unit.

        Empty cells and marks such as `NaN` are NaN if `blank`, and refused otherwise.
        """
        given = self.unit if self.unit is not None else assume
        try:
            scale = None if given is None else units.read_unit(given, unit).scale
        except InputError as error:
            raise InputError(f"{self.source}: {self.header}: {error}") from None
        values = np.full(len(self.texts), np.nan)
        for row, cell in enumerate(self.cells):
            if blank and cell.lower() in _GAPS:
                continue
            try:
                number, own_unit = units.split_amount(cell or None)
                if scale is None and not own_unit and number != 0 and units.needs_unit(unit):
                    raise InputError(f"needs a unit in the header, such as `{self.name} [{unit}]`")
                values[row] = read_typed(cell, unit).exact if own_unit or scale is None else number * scale
                if np.isinf(values[row]):
                    raise InputError(f"'{cell}' is too large")
            except InputError as error:
                raise self.error(row, str(error)) from None
        return values


@dataclass(frozen=True)
class Sheet:
    """A table's columns, and the line in the file of each of its rows."""

    name: str
    columns: tuple[Column, ...]
    header_line: int
    lines: Sequence[int]

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> Column | None:
        """The column with the first of `names` that the table has."""
        for name in names:
            found = [match for column in self.columns if (match := column.called(name))]
            found = [column for column in found if _plain(column.header) == _plain(name)] or found
            if len(found) > 1:
                raise InputError(
                    f"{self.name}: both '{found[0].header}' and '{found[1].header}' give {name}: keep one"
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Column:
        column = self.find(*names)
        if column is None:
            headers = ", ".join(column.header for column in self.columns[:30])
            raise InputError(f"{self.name}: no column {' or '.join(names)}; the columns are {headers}")
        return column


class _DecimalMark:
    """Tells `1,500` the weight from `1,500` the time, by how the table's other numbers are written."""

    def __init__(self, rows: list[Row], separator: str) -> None:
        self.rows = rows
        self.usual = "," if separator == ";" else "."
        self.seen: set[str] | None = None

    def standardise(self, text: str) -> str:
        match = _DIGITS.fullmatch(text)
        if not match:
            return text
        sign, digits, rest = match.groups()
        digits = (
            re.sub(r"[^0-9.,]", "", digits)
            if not digits.isascii() or " " in digits or "'" in digits
            else digits
        )
        if "," not in digits and "." not in digits:
            return sign + digits + rest
        mark = _own_mark(digits, rest) or self._settle(digits, text)
        whole, _, fraction = digits.partition(mark)
        if not (whole.isdigit() or not whole or _GROUPED.fullmatch(whole)):
            return text  # a date, or some other text that is no number
        return f"{sign}{whole.replace(',', '').replace('.', '')}{'.' if fraction else ''}{fraction}{rest}"

    def _settle(self, digits: str, text: str) -> str:
        if self.seen is None:
            matches = (_DIGITS.fullmatch(cell) for _, row in self.rows for cell in row)
            numbers = (m for m in matches if m and ("," in m[2] or "." in m[2]) and _is_one_number(m[2]))
            self.seen = {mark for match in numbers if (mark := _own_mark(match[2], match[3]))}
        if len(self.seen) == 1:
            return next(iter(self.seen))
        if not self.seen and self.usual in digits:
            return self.usual
        whole = re.sub("[.,]", "", digits)
        raise InputError(
            f"'{text}' is ambiguous: write {whole} if it has a thousands separator, or {digits}0 if not"
        )


def _own_mark(digits: str, rest: str) -> str | None:
    """The decimal mark that a number shows by itself: none in `1,500`, a point in `1,500,000`."""
    grouped = _GROUPED.fullmatch(digits)
    if not grouped or re.match(r"[eE][-+]?[0-9]", rest):
        return "," if digits.rfind(",") > digits.rfind(".") else "."
    return None if digits.count(grouped[1]) == 1 else ",."[grouped[1] == ","]


def _is_one_number(digits: str) -> bool:
    return digits.count(",") == 1 or digits.count(".") == 1 or bool(_GROUPED.fullmatch(digits))


def _rows(text: str, separator: str, name: str, most: int | None = None) -> list[Row]:
    """The rows that hold something, without trailing empty cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in islice(reader, most):
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("# ")):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{name}:{reader.line_num}: {error}: is a quotation mark left open?") from None
    return rows


def _separator(text: str) -> str:
    """The separator that gives the most lines the same number of cells. Commas lose ties: `1,5;2,5`."""
    lines = list(islice((line for line in io.StringIO(text, newline=None) if line.strip()), _HEAD))

    def agreement(separator: str) -> tuple[bool, int]:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return False, 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        most = max(widths.values(), default=0)
        return 2 * widths.total() > len(rows), most

    scores = {separator: agreement(separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] or scores[best][1] > 1 else ","


def _is_units(cells: list[str], below: list[str]) -> bool:
    """Whether a row gives the units of the numbers below it. Almost any short word is some unit."""
    pairs = [(cell, under) for cell, under in zip(cells, below, strict=False) if cell not in ("", "-", "[-]")]
    return any(map(_STARTS_AS_NUMBER.match, below)) and all(
        cell != "1" and units.is_unit(_unbracket(cell)) and (not under or _STARTS_AS_NUMBER.match(under))
        for cell, under in pairs
    )


def _unbracket(cell: str) -> str:
    return cell[1:-1].strip() if cell[:1] + cell[-1:] in ("[]", "()") else cell


def _column(source: str, header: str, mark: _DecimalMark) -> Column:
    match = _BRACKETED.fullmatch(header)
    name, unit = (match[1], (match[2] or match[3] or "").strip()) if match else (header, None)
    return Column(source, header, name.lstrip("# "), unit, (), (), mark)


def _header_index(rows: list[Row], recognised: Callable[[str], bool]) -> int | None:
    """The row with the most recognised names, or else the last full row of words above the numbers."""
    head = [cells for _, cells in rows[:_HEAD]]
    worded = [i for i, cells in enumerate(head) if not any(map(_STARTS_AS_NUMBER.match, cells))]
    width = Counter(map(len, head[len(head) // 2 :])).most_common(1)[0][0]
    scores = {i: (sum(map(recognised, head[i])), len(head[i]) >= width) for i in worded[:30]}
    if scores and max(scores.values())[0]:
        return max(scores, key=scores.__getitem__)
    full = [i for i in worded if len(head[i]) >= width]
    if not full:
        return worded[0] if worded else None
    numbers = next((i for i in range(full[0], len(head)) if i not in worded), None)
    if numbers is None:
        return full[0]
    above = [i for i in full if i < numbers]
    return above[-2] if len(above) > 1 and _is_units(head[above[-1]], head[numbers]) else above[-1]


def read_table(source: File | Path | str, *, expect: Iterable[str] | Callable[[Column], bool] = ()) -> Sheet:
    """Read a table from an embedded file, a path, or the text itself.

    `expect` names some columns, or recognises them, which tells the header from any title above it.
    """
    if isinstance(source, Path):
        source = File(str(source), read_text(source))
    name, text = (source.name, source.text) if isinstance(source, File) else ("table", source)
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: save it as CSV UTF-8")
    separator = _separator(text)
    rows = _rows(text.removeprefix("\ufeff"), separator, name)
    if not rows:
        raise InputError(f"{name} is empty")
    mark = _DecimalMark(rows, separator)
    names = () if callable(expect) else tuple(expect)

    def recognised(header: str) -> bool:
        column = _column(name, header, mark)
        return expect(column) if callable(expect) else any(column.called(each) for each in names)

    index = _header_index(rows, recognised)
    if index is None:
        raise InputError(f"{name}: no header: add a first row that names the columns")
    (header_line, headers), body = rows[index], rows[index + 1 :]
    unit_cells: list[str] = []
    if len(body) > 1 and _is_units(body[0][1], body[1][1]):
        unit_cells = body.pop(0)[1]
    mark.rows = body = [row for row in body if row[1] != headers]
    if not body:
        raise InputError(f"{name}: no rows under the header on line {header_line}")
    if "\ufffd" in "".join(headers + unit_cells):
        raise InputError(f"{name}:{header_line}: the header is not UTF-8 text: save the file as CSV UTF-8")
    for line, cells in body:
        if len(cells) > len(headers):
            raise InputError(
                f"{name}:{line}: {len(cells)} cells under the {len(headers)} names on line {header_line}:"
                " name every column, and separate cells with semicolons if numbers have decimal commas"
            )
        cells += [""] * (len(headers) - len(cells))
    lines = [line for line, _ in body]
    columns = []
    for position, header in enumerate(headers):
        column = replace(_column(name, header, mark), texts=[row[position] for _, row in body], lines=lines)
        if column.unit is None and position < len(unit_cells) and unit_cells[position] not in ("", "-"):
            unit = _unbracket(unit_cells[position])
            column = replace(column, header=f"{header} [{unit}]", unit=unit)
        if header or any(column.texts):
            columns.append(column)
    return Sheet(name, tuple(columns), header_line, lines)
