"""Bounded least squares over named parameters, adding optional ones only where the data call for them."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import least_squares

from campaign.tyre.points import Array


class Unknown(NamedTuple):
    start: float
    low: float
    high: float


Unknowns: TypeAlias = dict[str, Unknown]
Residuals: TypeAlias = Callable[[dict[str, float]], Array]


class Solution(NamedTuple):
    unknowns: Unknowns
    """Each starts from its fitted value, ready for another fit."""
    residuals: Array
    jacobian: Array
    """Per unit of each unknown's range, which makes its columns comparable."""

    @property
    def values(self) -> dict[str, float]:
        return {name: unknown.start for name, unknown in self.unknowns.items()}

    @property
    def score(self) -> float:
        """The Bayesian information criterion, stricter on few rows. Within 1e-5 of the peak is exact."""
        count, size = self.jacobian.shape
        penalty = size * math.log(count) * count / max(count - size - 1, 0.5)
        return count * math.log(np.mean(self.residuals**2) + 1e-10) + penalty

    def standard_errors(self) -> dict[str, float]:
        """From the linearised problem, with White's allowance for noise that varies from row to row."""
        count, size = self.jacobian.shape
        left, singular, right = np.linalg.svd(self.jacobian, full_matrices=False)
        noise = self.residuals * math.sqrt(count / max(count - size, 1))
        resolved = singular > 1e-7 * singular[0]
        influence = (right[resolved].T / singular[resolved]) @ left[:, resolved].T
        errors = np.linalg.norm(influence * noise, axis=1)
        errors[np.linalg.norm(right[~resolved], axis=0) > 1e-3] = np.inf
        return {
            name: float(error * (unknown.high - unknown.low))
            for (name, unknown), error in zip(self.unknowns.items(), errors, strict=True)
        }


def solve(residuals: Residuals, unknowns: Unknowns) -> Solution:
    start, low, high = np.array(list(unknowns.values()), float).T
    span = high - low

    def scaled(x: Array) -> Array:
        return residuals(dict(zip(unknowns, (x * span).tolist(), strict=True)))

    bounds = (low / span, high / span)
    found = least_squares(scaled, np.clip(start / span, *bounds), bounds=bounds, ftol=1e-6, max_nfev=80)
    fitted = {
        name: unknown._replace(start=value)
        for (name, unknown), value in zip(unknowns.items(), (found.x * span).tolist(), strict=True)
    }
    return Solution(fitted, found.fun, found.jac)


def select(residuals: Residuals, starts: Iterable[Unknowns], optional: Iterable[Unknowns]) -> Solution:
    """The best fit from any of `starts`, with each `optional` group that improves its score."""
    best = min((solve(residuals, start) for start in starts), key=lambda solution: solution.score)
    waiting = [group for group in optional if group]
    tried: set[frozenset[str]] = set()
    # One effect can hide behind others of its size, so groups are tried again, and then in pairs.
    for together in (1, 1, 2):
        for groups in combinations(list(waiting), together):
            unknowns = reduce(operator.or_, groups) | best.unknowns
            if frozenset(unknowns) in tried or len(unknowns) + 3 > best.residuals.size:
                continue
            tried.add(frozenset(unknowns))
            trial = solve(residuals, unknowns)
            if trial.score < best.score:
                best, waiting = trial, [group for group in waiting if group not in groups]
    return best
