name: everything
seed: 7
scenario:
  duration: 4 s
  tyre: {model: unitire}
grid:
  blowout.corner: [FL, RR]
  speed: {from: 60 km/h, to: 140 km/h, step: 40 km/h}
  controller.abs.enabled: [false, true]
cases:
  straight: {weight: 60%, vehicle.mass: 1400 kg}
  curve: {weight: 40%, vary: {road.lateral_acceleration: {triangular: [0, 0.1 g, 0.4 g]}}}
random:
  samples: 16
  method: sobol
  vary:
    blowout.tau: {uniform: [20 ms, 50 ms]}
    road.mu: {normal: {mean: 0.8, sd: 0.08, min: 0.5, max: 1.0}}
    driver.reaction_time: {lognormal: {median: 1.1 s, sigma: 0.3}}
    driver.brake: {mixture: [{weight: 0.3, constant: 0}, {weight: 0.7, weibull: {shape: 2, scale: 0.3 g}}]}
    vehicle.load_transfer: {choice: {dynamic: 3, static: 1}}
  correlate: [[blowout.tau, road.mu, 0.3]]
events:
  early: lane_departure_time < 1.5 s
  bad: early or spun_out
trace: {signals: [yaw_rate], rate: 10 Hz}
