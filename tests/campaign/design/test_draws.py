import numpy as np
import pytest
from scipy import stats

from campaign.design import draws


def test_unscrambled_sobol_points_are_scipys():
    index = np.concatenate([np.arange(64), 200_000 + np.arange(64)])
    ours = np.column_stack(
        [draws.combine(row, index ^ (index >> 1)) for row in draws.sobol_directions(40, 18).T]
    )
    scipy = stats.qmc.Sobol(40, scramble=False)
    expected = np.vstack([scipy.random(64), scipy.fast_forward(200_000 - 64).random(64)])
    np.testing.assert_array_equal(ours / 2**32, expected)


def test_scrambled_sobol_points_still_fill_every_box_once():
    x, y = (draws.Sobol(3, key, dimension, 2)(np.arange(1024)) for dimension, key in enumerate("xy"))
    for columns in 2 ** np.arange(11):
        assert len(set(zip((x * columns).astype(int), (y * 1024 / columns).astype(int), strict=True))) == 1024


def test_a_scrambled_sobol_point_is_uniform_over_seeds():
    points = [draws.Sobol(seed, "x", 1, 2)(np.array([5]))[0] for seed in range(400)]
    assert stats.kstest(points, "uniform").pvalue > 0.001


@pytest.mark.parametrize("count", [1, 2, 7, 16, 17, 1000, 65537])
def test_a_latin_hypercube_has_one_draw_in_each_stratum(count):
    strata = (draws.LatinHypercube(1, "x", count)(np.arange(count)) * count).astype(int)
    np.testing.assert_array_equal(np.sort(strata), np.arange(count))


@pytest.mark.parametrize(
    "kind", [draws.Independent, lambda seed, key: draws.LatinHypercube(seed, key, 50_000)]
)
def test_streams_are_uniform_and_unrelated(kind):
    samples = np.arange(50_000)
    base = kind(0, "x")(samples)
    assert stats.kstest(base, "uniform").pvalue > 0.001
    for other in (kind(1, "x")(samples), kind(0, "y")(samples), np.roll(base, 1), samples / len(samples)):
        counts = np.histogram2d(base, other, bins=16, range=[(0, 1)] * 2)[0]
        assert stats.chi2_contingency(counts).pvalue > 0.001
