# A blowout at each corner at 80 km/h in a 0.4 g curve, with three tyre models.
# The curve turns left, so FL and RL are the inner tyres. The driver does nothing. 12 runs.
name: curve

scenario:
  speed: 80 km/h
  road: {mu: 0.8, lateral_acceleration: 0.4 g}
  blowout.time: 2 s

grid:
  blowout.corner: [FL, FR, RL, RR]
  tyre.model: [dugoff, unitire, magic_formula]    # near the limit, the models need not agree
