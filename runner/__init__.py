"""How campaigns are run: the command line, clusters, chunks and the result store."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from runner.errors import RunError, Stopped

if TYPE_CHECKING:
    from runner.execution import run
    from runner.result import open_result

__all__ = ["RunError", "Stopped", "open_result", "run"]

# Results are put in place by rename, so HDF5's file locks add nothing, and NFS may lack them.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

_HOMES = {"open_result": "runner.result", "run": "runner.execution"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `campaign --help` need not wait for NumPy and xarray."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
