import numpy as np
import pytest

from campaign.tyre import curves
from tests.tyre_files import textbook


def peaks(axes, label):
    """Of the intact and the blown curve with this label."""
    return [abs(line.get_ydata()).max() for line in axes.lines if line.get_label().lstrip("_") == label]


@pytest.mark.parametrize("model", ["dugoff", "unitire", "magic_formula"])
def test_intact_and_blown_curves_reach_their_grip(model):
    _, cornering, _, aligning = curves(model, load="4 kN", set={"road.mu": 0.5}).axes
    assert peaks(cornering, "κ = 0") == pytest.approx([2.0, 1.4], rel=0.03)
    assert (min(peaks(aligning, "κ = 0")) > 5) == (model == "magic_formula")


def test_a_file_is_drawn_as_measured(tir):
    figure = curves(tir)
    assert figure.get_suptitle() == "Magic Formula, lopsided.tir, load 4,050 N, μ = 0.945, 2.5 bar"
    (line,) = [line for line in figure.axes[0].lines if line.get_label() == "α = 5°"]
    expected = [textbook(4050, kappa, np.radians(5))[0] / 1e3 for kappa in line.get_xdata()]
    np.testing.assert_allclose(line.get_ydata(), expected, atol=1e-9)
