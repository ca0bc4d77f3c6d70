# The spec of format-1.nc, a result that every later version must open, replay, and extend or decline to.
# Never make that file again: a later format gets a fixture of its own. It came from
#   campaign run tests/runner/data/format-1.yaml -o tests/runner/data/format-1.nc
name: format-1
seed: 11
scenario:
  duration: 3 s
  blowout.time: 0.2 s
  solver.step: 5 ms
  road.radius: 400 m
grid:
  speed: [80 km/h, 120 km/h]
  blowout.corner: [FR]
cases:
  dry: {road.mu: 0.8}
  icy: {road.mu: 0.2}
random:
  samples: 3
  vary:
    blowout.rolling_resistance_factor: {uniform: [5, 30]}
    blowout.tau: {lognormal: {median: 30 ms, sigma: 0.2}}
  correlate: [[blowout.rolling_resistance_factor, blowout.tau, 0.3]]
events:
  early: lane_departure_time < 1.5 s
trace:
  signals: [yaw_rate, vertical_load]
  interval: 0.5 s
