"""A fit beside its data."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from campaign.tyre.fitting.measurements import Measurements, varies
from campaign.tyre.plots import COLOURS
from campaign.tyre.points import Array

_MOST_DOTS = 1500
_LABELS = {"fx": "Fx (N)", "fy": "Fy (N)", "mz": "Mz (N·m)"}


def draw(
    title: str,
    data: Measurements,
    held_out: NDArray[np.bool_],
    predict: Callable[[Measurements], dict[str, Array]],
    trial: dict[str, Array],
) -> Figure:
    """Above, each force beside the fit's. Below, residuals of the `trial` that never saw `held_out`."""
    final = predict(data)
    figure = Figure(figsize=(1 + 4.3 * len(final), 7.5), layout="constrained")
    panels = figure.subplots(2, len(final), sharex="col", squeeze=False, height_ratios=(2, 1))
    shown = np.random.default_rng(0).permutation(data.load.size) < _MOST_DOTS
    for force, (above, below) in zip(final, panels.T, strict=True):
        slip, measured = data.kappa if force == "fx" else np.degrees(data.alpha), data.force(force)
        above.plot(slip[shown], measured[shown], "o", ms=5, mfc="none", mec="0.55", label="measured")
        above.plot(slip[shown], final[force][shown], ".", ms=3, color=COLOURS[0], label="model")
        loads = np.percentile(data.load, (5, 50, 95) if varies(data.load, 0.2) else (50,), method="nearest")
        for load, colour in zip(np.unique(loads), COLOURS[1:], strict=False):
            curve = predict(_pure_sweep(data, force, load))[force]
            across = np.linspace(slip.min(), slip.max(), curve.size)
            above.plot(across, curve, color=colour, lw=1, label=f"model, pure slip at {load:,.0f} N")
        for rows, colour, label in ((~held_out, "0.55", "fitted to"), (held_out, COLOURS[1], "held out")):
            residual = measured - trial[force]
            below.plot(slip[rows & shown], residual[rows & shown], ".", ms=4, color=colour, label=label)
        above.set(ylabel=_LABELS[force])
        below.set(xlabel="slip ratio κ" if force == "fx" else "slip angle α (deg)")
        below.set(ylabel=f"measured − model, {_LABELS[force]}")
        for axes in (above, below):
            axes.grid(alpha=0.3)
    for axes in panels[:, 0]:
        axes.legend(fontsize="small")
    figure.suptitle(title, parse_math=False)
    return figure


def _pure_sweep(data: Measurements, force: str, load: float) -> Measurements:
    """Closely spaced points, which show what the fit does between the measured ones."""
    slip = np.linspace(data.slip(force).min(), data.slip(force).max(), 500)
    zero = np.zeros_like(slip)
    kappa, alpha = (slip, zero) if force == "fx" else (zero, slip)
    return Measurements(zero + load, kappa, alpha, zero + np.median(data.pressure), zero, zero, zero)
