"""Road friction, by recursive least squares on the accelerations that Dugoff tyres would give.

Friction leaves no mark on a tyre in its linear range, so the estimate moves only near the limit.
"""

from typing import NamedTuple

from campaign.physics.chassis import drag, resultant, wheel_loads
from campaign.physics.control.observer import Motion, hub_velocities, rolling_speeds
from campaign.physics.control.sensors import Measured
from campaign.physics.maths import Real, clip, lag_fraction
from campaign.physics.scenario import Scenario
from campaign.physics.steady import turn
from campaign.physics.tyres import Contact
from campaign.physics.tyres.saturating import dugoff
from campaign.physics.vehicle import PerWheel

_NUDGE = 0.01
_LEAST_INFORMATION = 0.5
"""(m/s²)²·s. It bounds the gain after a long stretch with nothing to learn from."""
_RANGE = (0.05, 3.0)


class Friction(NamedTuple):
    estimate: Real = 0.0
    information: Real = 0.0


def estimate_friction(
    s: Scenario, friction: Friction, motion: Motion, measured: Measured, known_flat: PerWheel
) -> Friction:
    car, interval = s.vehicle, s.controller.sample_time
    hubs, rolling = hub_velocities(s, motion, measured), rolling_speeds(s, measured, known_flat)
    loads = wheel_loads(s, measured.ax, measured.ay, known_flat)

    def accelerations(mu: Real) -> tuple[Real, Real]:
        contacts = (Contact(*hubs[i], rolling[i], loads[i], mu, known_flat[i]) for i in range(4))
        x, y, _ = resultant(car, turn(measured.steer), tuple(map(dugoff, contacts, s.tyres)))
        return (x - drag(car, motion.speed)) / car.mass, y / car.mass

    (ax, ay), (lower_ax, lower_ay) = (
        accelerations(friction.estimate),
        accelerations(friction.estimate - _NUDGE),
    )
    slope_x, slope_y = (ax - lower_ax) / _NUDGE, (ay - lower_ay) / _NUDGE
    remembered = friction.information * (1.0 - lag_fraction(interval, s.controller.estimator.memory))
    information = remembered + (slope_x * slope_x + slope_y * slope_y) * interval
    evidence = (slope_x * (measured.ax - ax) + slope_y * (measured.ay - ay)) * interval
    return Friction(
        clip(friction.estimate + evidence / (information + _LEAST_INFORMATION), *_RANGE), information
    )
