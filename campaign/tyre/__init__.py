"""The tyre bench: see a tyre, fit one to rig data, or export one to another simulator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from campaign.tyre.evaluation import evaluate
    from campaign.tyre.fitting import Fit, fit
    from campaign.tyre.fmu import export
    from campaign.tyre.plots import curves

__all__ = ["Fit", "curves", "evaluate", "export", "fit"]

# Imported on first use: each needs a different slow library.
_HOMES = {"evaluate": "evaluation", "curves": "plots", "fit": "fitting", "Fit": "fitting", "export": "fmu"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
