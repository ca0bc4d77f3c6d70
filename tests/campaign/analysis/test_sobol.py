import numpy as np
import pytest

from campaign.analysis import sobol_indices
from tests.limit_states import ISHIGAMI_FIRST, ISHIGAMI_TOTAL, ishigami


def test_ishigami():
    found = sobol_indices(ishigami, 3, samples=16384)
    assert found.first == pytest.approx(ISHIGAMI_FIRST, abs=0.01)
    assert found.total == pytest.approx(ISHIGAMI_TOTAL, abs=0.01)


def test_intervals_cover():
    found = np.array([sobol_indices(ishigami, 3, seed=seed) for seed in range(150)]).reshape(-1, 2, 3, 3)
    truth = np.array([ISHIGAMI_FIRST, ISHIGAMI_TOTAL])
    covered = (found[:, :, 1] <= truth) & (truth <= found[:, :, 2])
    assert 0.93 <= covered.mean() <= 0.98
    assert covered.mean(axis=0).min() >= 0.89


def test_a_large_mean_and_an_idle_input_do_no_harm():
    found = sobol_indices(lambda u: 1e6 + u[:, 0] + 2 * u[:, 2], 3, samples=4096)
    assert found.first == pytest.approx([0.2, 0, 0.8], abs=0.01)
    assert found.total == pytest.approx([0.2, 0, 0.8], abs=0.01)


def test_a_single_input_explains_everything():
    assert sobol_indices(lambda u: u[:, 0], 1).total == pytest.approx([1], abs=0.03)


def test_a_constant_has_no_indices():
    assert np.isnan(sobol_indices(lambda u: np.full(len(u), 0.1), 2)).all()


def test_missing_values_are_refused():
    with pytest.raises(ValueError, match="finite value in every run"):
        sobol_indices(lambda u: np.where(u[:, 0] > 1, np.nan, 1.0), 2)
