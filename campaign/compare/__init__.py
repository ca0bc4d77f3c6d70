"""The model against a test drive or another simulator, and calibration to it."""

from campaign.compare.comparison import Comparison, SignalError, compare
from campaign.compare.figure import plot_comparison
from campaign.compare.fitting import Fit, FittedKey, fit
from campaign.compare.recording import Recording, read_recording

__all__ = [
    "Comparison",
    "Fit",
    "FittedKey",
    "Recording",
    "SignalError",
    "compare",
    "fit",
    "plot_comparison",
    "read_recording",
]
