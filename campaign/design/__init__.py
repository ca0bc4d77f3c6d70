"""From a run's index to its parameters: grids, cases and sampling."""

from campaign.design.design import Design, Variable
from campaign.design.extension import positions_in
from campaign.spec.values import variable_name

__all__ = ["Design", "Variable", "positions_in", "variable_name"]
