"""The tyre's keys."""

from dataclasses import dataclass

from campaign.physics.declare import choice, flag, number, section
from campaign.physics.maths import Real


@dataclass(frozen=True)
class FrontTyre:
    slip_stiffness: Real = number(60000, "N", "Slip stiffness of one front tyre", above=0)
    cornering_stiffness: Real = number(85000, "N/rad", "Cornering stiffness of one front tyre", above=0)


@dataclass(frozen=True)
class RearTyre:
    slip_stiffness: Real = number(60000, "N", "Slip stiffness of one rear tyre", above=0)
    cornering_stiffness: Real = number(90000, "N/rad", "Cornering stiffness of one rear tyre", above=0)


@dataclass(frozen=True)
class Tyre:
    model: str = choice(("dugoff", "unitire"), "Tyre model")
    radius: Real = number(0.325, "m", "Rolling radius when intact", above=0, most=2)
    width: Real = number(0.205, "m", "Tyre width", above=0, most=2)
    rolling_resistance: Real = number(0.015, "", "Rolling-resistance coefficient", least=0, most=1)
    unitire_e: Real = number(0.5, "", "UniTire's curvature factor E", least=0)
    unitire_cubic: bool = flag(False, "Add Guo's cubic term to UniTire's exponent")
    relaxation_length: Real = number(
        0, "m", "Distance rolled over which side force builds up", least=0, most=10, switch=True
    )
    front: FrontTyre = section(FrontTyre)
    rear: RearTyre = section(RearTyre)
