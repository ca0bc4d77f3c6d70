# The BMW 320i of commonroad-vehicle-models, coasting. Stiffnesses are 21.92 and 22.3 times each standing load.
scenario:
  blowout.corner: none
  road.mu: 1.049
  vehicle:
    {mass: 1093.3 kg, yaw_inertia: 2006 kg*m^2, wheel_inertia: 1.7 kg*m^2, cg_to_front: 1.1717 m, cg_to_rear: 1.4072 m,
     cg_height: 0.575 m, track_front: 1.387 m, track_rear: 1.364 m, roll_front_share: 0.58, drag_area: 0}
  tyre:
    radius: 0.344 m
    rolling_resistance: 0
    front: {cornering_stiffness: 64142 N/rad, slip_stiffness: 65254 N}
    rear: {cornering_stiffness: 53407 N/rad, slip_stiffness: 54333 N}
