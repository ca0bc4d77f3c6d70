# A population of drivers meets a rear blowout in a curve, with stability control off and on.
# Each driver is run both ways, so the comparison is paired. 2 x 2 x 2,000 = 8,000 runs.
name: drivers
seed: 5

scenario:
  driver.steering.model: preview
  blowout.cornering_stiffness_loss: 0.7

grid:
  controller.esc.enabled: [false, true]    # the first value is the baseline
  blowout.corner: [RL, RR]                 # inner and outer: the curve turns left

random:
  samples: 2000
  vary:
    speed: {uniform: [80 km/h, 130 km/h]}
    road.lateral_acceleration: {uniform: [0.2 g, 0.45 g]}
    # The median is near published brake reaction times to an unexpected event (Green, 2000).
    driver.reaction_time: {lognormal: {median: 1.25 s, sigma: 0.3}}
    # The rest are assumptions: put your own data here.
    driver.steering.reaction_time: {lognormal: {median: 0.8 s, sigma: 0.3}}
    driver.steering.gain: {uniform: [0.6, 1.4]}
    driver.brake:
      mixture:
        - {weight: 40%, constant: 0}
        - {weight: 60%, uniform: [0.1 g, 0.5 g]}
  correlate: [[driver.reaction_time, driver.steering.reaction_time, 0.6]]    # slow at one, slow at both
