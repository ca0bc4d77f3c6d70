"""Compiling the user's controller with Numba, as one more program in the step."""

import collections
import functools
import linecache
import re
import traceback
import types
import warnings
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaWarning

from campaign.engine.compiler.vector_code import lanes_of
from campaign.errors import InputError, InputWarning
from campaign.physics.control.custom import FUNCTION, Reply, Sensed, declared_in
from campaign.physics.control.parameters import Custom
from campaign.physics.declare import File
from campaign.physics.trees import from_names, named_leaves

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True}

# Generated because Numba cannot build or unpack a named tuple in a loop over its fields.
_PROGRAM = """
def program(address, groups, stride):
    for group in range(groups):
        rows = carray(address, (groups, {rows}, {lanes}))[group]
        waiting = 1.0
        for lane in range({lanes}):
            waiting = min(waiting, rows[{wait}, lane])
        if waiting < 0.5:
            for lane in range(stride // {lane_bytes}):
                due = rows[{wait}, lane] < 0.5
                torques, steer, state = control({sensed}, {state}, Gains({gains}))
{stores}
    return 0
"""

# Machine code lives as long as the object that compiled it.
_compiled: list[Any] = []


def compile_controller(custom: Custom, rows: dict[str, int], precision: str) -> int:
    """Run the user's file, and return the address of a program that calls `control` for each lane."""
    assert custom.file is not None
    file, declared = custom.file, declared_in(custom.file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NumbaWarning)
        control, gains = _checked_function(file)
        scope = {
            "control": control,
            "Gains": gains,
            "Sensed": Sensed,
            "carray": numba.carray,
            "real": np.float64,
        }
        exec(_source(Reply(state=declared.state), gains._fields, rows, precision), scope)
        pointer = numba.types.CPointer(numba.from_dtype(np.dtype(precision)))
        signature = numba.int64(pointer, numba.int64, numba.int64)
        program: Any = numba.cfunc(signature, error_model="numpy")(scope["program"])
    _compiled.append(program)
    if not re.search(r"(store|masked\.store)[^\n]*<\d+ x (double|float)>", program.inspect_llvm()):
        message = (
            f"{file.name}:{declared.line}: `{FUNCTION}` runs one lane at a time, which is several times "
            "slower; avoid arrays, loops of varying length and indexing by a variable"
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    return int(program.address)


def _source(reply: Reply, gains: tuple[str, ...], rows: dict[str, int], precision: str) -> str:
    def read(slot: str) -> str:
        return f"real(rows[{rows[slot]}, lane])"

    def written(tree: Any) -> str:
        return f"({''.join(f'{written(branch)}, ' for branch in tree)})" if isinstance(tree, tuple) else tree

    stores = []
    for slot, _ in named_leaves("reply", reply):
        value, row = re.sub(r"\.(\d+)", r"[\1]", slot.removeprefix("reply.")), f"rows[{rows[slot]}, lane]"
        stores.append(f"{' ' * 16}{row} = real({value}) if due else {read(slot)}")
    return _PROGRAM.format(
        rows=len(rows),
        lanes=lanes_of(precision),
        # The lane count, in a form that LLVM cannot unroll before it has vectorised the loop.
        lane_bytes=len(rows) * np.dtype(precision).itemsize,
        wait=rows["wait"],
        sensed="Sensed" + written(from_names("sensed", Sensed(), read)),
        state=written(from_names("reply.state", reply.state, read)),
        gains=", ".join(read(f"controller.custom.gains.{name}") for name in gains),
        stores="\n".join(stores),
    )


@functools.lru_cache(maxsize=32)
def _checked_function(file: File) -> tuple[Any, Any]:
    """`control` and the type of its gains."""
    declared = declared_in(file)
    gains: Any = collections.namedtuple("Gains", declared.gains)  # type: ignore[misc]
    control = _load(file)
    _check(file, control, (Sensed(), declared.state, gains(**declared.gains)))
    return control, gains


def _load(file: File) -> Any:
    linecache.cache[file.name] = (len(file.text), None, file.text.splitlines(keepends=True), file.name)
    scope: dict[str, Any] = {"__name__": "controller"}
    try:
        exec(compile(file.text, file.name, "exec"), scope)
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file.name
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise InputError(f"{file.name}:{line}: {type(error).__name__}: {error}") from None
    for name, value in list(scope.items()):
        function = getattr(value, "py_func", value)
        if isinstance(function, types.FunctionType) and function.__globals__ is scope:
            scope[name] = numba.njit(**_OPTIONS)(function)
    return scope[FUNCTION]


def _is_number(kind: Any) -> bool:
    return isinstance(kind, numba.types.Float | numba.types.Integer | numba.types.Boolean)


def _is_tuple(kind: Any, length: int) -> bool:
    return isinstance(kind, numba.types.BaseTuple) and len(kind) == length


def _check(file: File, control: Any, arguments: tuple[Any, ...]) -> None:
    """Compile the function by itself, so that a fault is put down to the user's line."""
    declared = declared_in(file)
    signature = tuple(map(numba.typeof, arguments))
    try:
        control.compile(signature)
    except Exception as error:
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        text = re.sub(r"of type Sensed\(.*", f"of sensed, which has {', '.join(Sensed._fields)}", text)
        text = re.sub(r"of type Gains\(.*", "of gains; add it to GAINS", text)
        line = re.search(rf'{re.escape(file.name)}(?:", line | \()(\d+)', text)
        causes = [
            part for part in text.splitlines() if part.strip() and not part.startswith("Failed in nopython")
        ]
        place = f"{file.name}:{line[1] if line else declared.line}"
        raise InputError(
            f"{place}: cannot be compiled: {causes[0].strip() if causes else repr(error)}"
        ) from None

    reply = control.overloads[signature].signature.return_type
    shaped = _is_tuple(reply, 3) and _is_tuple(reply[0], 4) and _is_tuple(reply[2], len(declared.state))
    if not (shaped and all(map(_is_number, (*reply[0], reply[1], *reply[2])))):
        raise InputError(
            f"{file.name}:{declared.line}: `{FUNCTION}` must return (torques, steer, state): a tuple of four "
            f"numbers, a number, and a tuple of {len(declared.state)} like STATE"
        )
