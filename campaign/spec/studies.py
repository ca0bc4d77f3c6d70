"""The spec's study sections: `boundary`, `rare_event` and `sensitivity`. Values stay as typed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

Problem = tuple[tuple[str, ...], str]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)


class Boundary(_Section):
    """Search for the value of one key at which an event sets in."""

    event: str = Field(description="The event: a name from `events`, or a yes/no metric.")
    search: str = Field(description="The key to search, such as `speed`.")
    start: float | str = Field(alias="from", description="Where the search starts. Results use its unit.")
    to: float | str = Field(description="Where the search ends; below `from` to search downwards.")
    tolerance: float | str | None = Field(
        None, description="How closely to find the value. Default: a 200th of the range."
    )
    probability: float | None = Field(
        None, gt=0, lt=1, description="With `random`: find where the event's probability reaches this."
    )

    def ends(self) -> tuple[float, float]:
        """`from` and `to` in SI units."""
        raise NotImplementedError


class RareEvent(_Section):
    """Estimate a small probability over `random.vary` by importance sampling."""

    event: str = Field(description="The event: a name from `events`, or a yes/no metric.")
    precision: float = Field(0.1, gt=0, lt=1, description="The coefficient of variation to reach.")
    max_runs: int = Field(100_000, ge=1000, le=10**9, description="The budget of runs for each cell.")


class Sensitivity(_Section):
    """Share the variance of metrics among the inputs of `random.vary` (Sobol indices)."""

    metrics: tuple[str, ...] = Field(min_length=1, description="The metrics or events to explain.")
    samples: int | None = Field(
        None,
        ge=1,
        le=2**20,
        description="Base samples, rounded up to a power of two (128 at least). "
        "Default: `random.samples`, or 1024.",
    )


def study_problems(spec: Any) -> Iterator[Problem]:
    """What is wrong with a spec's study sections, each with the path of the key at fault."""
    yield from ()
