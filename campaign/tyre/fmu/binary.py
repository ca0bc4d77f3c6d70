"""Compiling the FMU's sources for this computer."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from importlib.resources import files
from pathlib import Path

from campaign.errors import InputWarning
from campaign.tyre.fmu.description import IDENTIFIER

_PLATFORMS = {"linux": ("linux", ".so"), "darwin": ("darwin", ".dylib"), "win32": ("win", ".dll")}


def _compiler() -> list[str] | None:
    named = shlex.split(os.environ.get("CC", ""), posix=os.name == "posix")
    candidates = [named] if named else [["cc"], ["gcc"], ["clang"]]
    return next((command for command in candidates if shutil.which(command[0])), None)


def _sources_only(cause: str) -> dict[str, bytes]:
    message = f"the FMU has its C sources but no binary, so the importing tool must compile it: {cause}"
    warnings.warn(message, InputWarning, stacklevel=4)
    return {}


def build(sources: dict[str, bytes]) -> dict[str, bytes]:
    """The shared library under its path in the FMU, or nothing and a warning."""
    compiler = _compiler()
    if compiler is None or sys.platform not in _PLATFORMS:
        return _sources_only("no C compiler was found; set CC to gcc or clang")
    system, suffix = _PLATFORMS[sys.platform]
    library = IDENTIFIER + suffix
    header = {"fmi2Functions.h": files(__package__).joinpath("fmi2Functions.h").read_bytes()}
    flags = [
        "-std=c99",
        "-O2",
        "-shared",
        "-fPIC",
        "-DDISABLE_PREFIX",
        "-o",
        library,
        f"{IDENTIFIER}.c",
        "-lm",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (sources | header).items():
            Path(folder, name).write_bytes(content)
        done = subprocess.run(
            [*compiler, *flags], cwd=folder, capture_output=True, text=True, errors="replace"
        )
        if done.returncode or not Path(folder, library).exists():
            return _sources_only(f"{compiler[0]} failed. {done.stderr.strip()[-500:]}")
        bits = 64 if sys.maxsize > 2**32 else 32
        return {f"binaries/{system}{bits}/{library}": Path(folder, library).read_bytes()}
