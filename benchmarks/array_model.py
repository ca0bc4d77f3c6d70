"""The default scenario written as people write it for NumPy or JAX: whole batches of runs in arrays.

It is a second implementation on purpose, with none of the product's code, and like `yardstick.c` it has
no trim, no stiff-wheel remedy and a single metric. The state has shape (12, runs).
"""

import numpy as np

STEP, STEPS = 1e-3, 8000
MASS, RADIUS, TRACK, HEIGHT, FRONT, REAR = 1500.0, 0.325, 1.55, 0.55, 1.2, 1.4
WEIGHT = MASS * 9.81

AHEAD = np.array([[FRONT], [FRONT], [-REAR], [-REAR]])
LEFT = np.array([[1], [-1], [1], [-1]]) * TRACK / 2
CORNERING = np.array([[85e3], [85e3], [9e4], [9e4]])
BURST = np.array([[1.0], [0], [0], [0]])
DRIVEN = np.array([[0.5], [0.5], [0], [0]])


def rates(xp, time, state, drive):
    heading, vx, vy, r, spin, lagged_ax, lagged_ay = *state[2:6], state[6:10], state[10], state[11]
    deflation = 1 - xp.exp(-xp.maximum(time - 2, 0) / 0.03)
    flat = deflation * BURST
    front = xp.clip(MASS * (9.81 * REAR - lagged_ax * HEIGHT) / (FRONT + REAR), 0, WEIGHT) / 2
    rear = WEIGHT / 2 - front
    warp, roll = 6000 * RADIUS * 0.2 * deflation, MASS * HEIGHT / TRACK * lagged_ay
    front_shift = xp.clip(0.55 * roll + warp, -front, front)
    rear_shift = xp.clip(0.45 * roll - warp, -rear, rear)
    load = xp.stack([front - front_shift, front + front_shift, rear - rear_shift, rear + rear_shift])

    radius = RADIUS * (1 - 0.2 * flat)
    rolling = spin * radius
    per_speed = 1 / xp.maximum(xp.abs(rolling), 0.5)
    qx = 6e4 * (1 - 0.4 * flat) * (rolling - vx + r * LEFT) * per_speed
    qy = -CORNERING * (1 - 0.5 * flat) * (vy + r * AHEAD) * per_speed
    reserve = xp.minimum(0.4 * (1 - 0.3 * flat) * load / xp.sqrt(qx * qx + qy * qy + 1e-18), 1)
    scale = reserve * (2 - reserve)
    fx, fy = qx * scale, qy * scale
    resistance = 0.015 * (1 + 9 * flat) * radius * load * xp.clip(2 * rolling, -1, 1)
    spin_rate = (drive * DRIVEN - fx * radius - resistance) / 1.2

    ax, ay = (fx.sum(0) - 0.396 * vx * xp.abs(vx)) / MASS, fy.sum(0) / MASS
    cos, sin = xp.cos(heading), xp.sin(heading)
    yaw = (AHEAD * fy - LEFT * fx).sum(0) / 2500
    body = [vx * cos - vy * sin, vx * sin + vy * cos, r, ax + vy * r, ay - vx * r, yaw]
    return xp.stack([*body, *spin_rate, (ax - lagged_ax) * 20, (ay - lagged_ay) * 20])


def peak_yaw_rate(xp, loop, speed):
    """In deg/s. `loop` has the signature of `jax.lax.fori_loop`."""
    drive, zero = (0.396 * speed**2 + 0.015 * WEIGHT) * RADIUS, 0 * speed

    def step(index, carried):
        state, peak = carried
        time = index * STEP
        k1 = rates(xp, time, state, drive)
        k2 = rates(xp, time + STEP / 2, state + STEP / 2 * k1, drive)
        k3 = rates(xp, time + STEP / 2, state + STEP / 2 * k2, drive)
        k4 = rates(xp, time + STEP, state + STEP * k3, drive)
        state = state + STEP / 6 * (k1 + 2 * (k2 + k3) + k4)
        return state, xp.maximum(peak, xp.abs(state[5]))

    start = xp.stack([zero, zero, zero, speed, zero, zero, *[speed / RADIUS] * 4, zero, zero])
    return xp.degrees(loop(0, STEPS, step, (start, zero))[1])


def python_loop(start, stop, step, carried):
    for index in range(start, stop):
        carried = step(index, carried)
    return carried
