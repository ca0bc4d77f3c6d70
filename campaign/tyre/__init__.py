"""The tyre bench: see a tyre, fit one to rig data, or export one to another simulator."""

from campaign.tyre.evaluation import evaluate
from campaign.tyre.fitting import Fit, fit
from campaign.tyre.fmu import export
from campaign.tyre.plots import curves

__all__ = ["Fit", "curves", "evaluate", "export", "fit"]
