"""What to compute: specs, designs, physics, the engine and analysis."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from campaign.errors import InputError, InputWarning

if TYPE_CHECKING:
    from campaign.simulation import simulate
    from campaign.spec import Spec, load

__all__ = ["InputError", "InputWarning", "Spec", "load", "simulate"]

# Imported on first use, so that the command line and workers pay only for what they need.
_HOMES = {"Spec": "campaign.spec", "load": "campaign.spec", "simulate": "campaign.simulation"}
_PACKAGES = ("analysis", "compare", "report", "tyre")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
