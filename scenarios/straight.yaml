# A front-left blowout at 120 km/h on a straight road, with three tyre models.
# The driver holds the wheel and the throttle, so this is the car's own response. 3 runs.
name: straight

scenario:
  speed: 120 km/h
  road.mu: 0.8
  blowout: {corner: FL, time: 2 s}

grid:
  tyre.model: [dugoff, unitire, magic_formula]
