"""Dugoff and UniTire: a linear force, scaled down along its own direction as it nears the grip."""

from collections.abc import Callable

from campaign.physics.blowout import faded
from campaign.physics.maths import Real, expm1, maximum, seldom, sqrt
from campaign.physics.tyres.contact import Contact, Force, Mounted

_TINY_FORCE = 1e-9


def dugoff_factor(demand_squared: Real, grip: Real) -> Real:
    reserve = 0.5 * grip / sqrt(maximum(demand_squared, _TINY_FORCE**2))
    return seldom(4.0 * demand_squared > grip * grip, reserve * (2.0 - reserve), 1.0)


def dugoff(contact: Contact, mounted: Mounted) -> Force:
    return _saturate(contact, mounted, dugoff_factor)


def unitire(contact: Contact, mounted: Mounted) -> Force:
    e = mounted.tyre.unitire_e
    cubic = e * e + 1 / 12 if mounted.tyre.unitire_cubic else 0.0

    def factor(demand_squared: Real, grip: Real) -> Real:
        demand = sqrt(demand_squared + _TINY_FORCE**2)
        usage = demand / (grip + _TINY_FORCE)
        return -expm1(-usage * (1.0 + usage * (e + usage * cubic))) * (grip / demand)

    return _saturate(contact, mounted, factor)


def _saturate(contact: Contact, mounted: Mounted, factor: Callable[[Real, Real], Real]) -> Force:
    axle, blowout = mounted.tyre.front if mounted.front else mounted.tyre.rear, mounted.blowout
    slip_stiffness = faded(axle.slip_stiffness, blowout.slip_stiffness_loss, contact.deflation)
    cornering = faded(axle.cornering_stiffness, blowout.cornering_stiffness_loss, contact.deflation)
    grip = faded(contact.friction, blowout.friction_loss, contact.deflation) * contact.load
    x = slip_stiffness * (contact.rolling_speed - contact.forward_speed) * contact.per_reference_speed
    y = -cornering * contact.lateral_speed * contact.per_reference_speed
    scale = factor(x * x + y * y, grip)
    return Force(scale * x, scale * y, 0.0, scale * slip_stiffness)
