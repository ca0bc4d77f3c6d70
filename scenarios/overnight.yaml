# A million runs over a mix of roads, drivers and blowouts, for a night or a cluster.
# 4 corners x ESC off and on x 4 roads x 31,250 samples = 1,000,000 runs.
#
#   on this machine:   campaign run overnight.yaml --report
#   on SLURM workers:  campaign run overnight.yaml --cluster clusters/slurm.yaml --report
#
# If it stops, the same command continues it. Every weight and distribution here is an assumption.
name: overnight
seed: 8

scenario:
  driver.steering.model: preview
  controller.abs.enabled: true

grid:
  controller.esc.enabled: [false, true]
  blowout.corner: [FL, FR, RL, RR]

cases:                              # weights are shares of the blowouts, for pooled risks
  dry straight: {weight: 45%, road.mu: 0.85}
  wet straight: {weight: 15%, road.mu: 0.55}
  dry curve:                        # to the left: a curve to the right is its mirror image
    weight: 30%
    road.mu: 0.85
    vary: {road.lateral_acceleration: {uniform: [0.05 g, 0.35 g]}}
  wet curve:
    weight: 10%
    road.mu: 0.55
    vary: {road.lateral_acceleration: {uniform: [0.05 g, 0.25 g]}}

random:
  samples: 31250
  vary:
    speed: {normal: {mean: 110 km/h, sd: 15 km/h, min: 60 km/h, max: 160 km/h}}
    blowout.tau: {uniform: [20 ms, 100 ms]}
    blowout.cornering_stiffness_loss: {uniform: [0.4, 0.8]}
    blowout.rolling_resistance_factor: {uniform: [5, 30]}
    driver.reaction_time: {lognormal: {median: 1.25 s, sigma: 0.3}}
    driver.steering.reaction_time: {lognormal: {median: 0.8 s, sigma: 0.3}}
    driver.brake:
      mixture:
        - {weight: 40%, constant: 0}
        - {weight: 60%, uniform: [0.1 g, 0.6 g]}
  correlate: [[driver.reaction_time, driver.steering.reaction_time, 0.6]]

events:
  fast_departure: lane_departed and departure_lateral_speed > 1.5 m/s
