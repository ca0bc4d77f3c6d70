"""Statistics. Some functions take a result, which they read block by block; the rest take any model."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from campaign.analysis.boundary import critical_value
    from campaign.analysis.censored import survival
    from campaign.analysis.convergence import step_convergence
    from campaign.analysis.distribution import quantiles
    from campaign.analysis.intervals import binomial_interval
    from campaign.analysis.rare import rare_probability
    from campaign.analysis.risk import paired_difference, probability, risk_shares
    from campaign.analysis.sobol import sobol_indices
    from campaign.analysis.verification import verify, worst_runs

__all__ = [
    "binomial_interval", "critical_value", "paired_difference", "probability", "quantiles",
    "rare_probability", "risk_shares", "sobol_indices", "step_convergence", "survival", "verify",
    "worst_runs",
]  # fmt: skip

_MODULES = {
    "binomial_interval": "intervals",
    "critical_value": "boundary",
    "paired_difference": "risk",
    "probability": "risk",
    "quantiles": "distribution",
    "rare_probability": "rare",
    "risk_shares": "risk",
    "sobol_indices": "sobol",
    "step_convergence": "convergence",
    "survival": "censored",
    "verify": "verification",
    "worst_runs": "verification",
}


def __getattr__(name: str) -> Any:
    # Every campaign imports this package, and most need none of SciPy's slow-loading statistics.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
