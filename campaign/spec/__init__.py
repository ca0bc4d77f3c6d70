"""Specs: what a campaign computes, read from YAML or a dict and checked before any work."""

from typing import TYPE_CHECKING, Any

from campaign.spec.files import bundled
from campaign.spec.model import Spec

if TYPE_CHECKING:
    from campaign.spec.loading import load

__all__ = ["Spec", "bundled", "load"]


def __getattr__(name: str) -> Any:
    # Workers import this package for its plain data, and should not pay for the parsers.
    if name == "load":
        from campaign.spec.loading import load

        return load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
