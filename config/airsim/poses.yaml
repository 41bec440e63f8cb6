# Starts for `ttql airsim-standin` with its default map: starts:=config/airsim/poses.yaml
# Metres from where AirSim starts the vehicle. Without yaw_deg, each episode draws a heading.
axes: ros
poses:
  - {x_m: 0, y_m: 0, z_m: 1.3, yaw_deg: 88}
  - {x_m: 10.75, y_m: -26.75, z_m: 1.3}
  - {x_m: 9, y_m: -26, z_m: 1.3}
  - {x_m: 16.25, y_m: -19.75, z_m: 1.3}
  - {x_m: 9.75, y_m: -17.75, z_m: 1.3}
  - {x_m: 5, y_m: -5.75, z_m: 1.3}
  - {x_m: 21, y_m: -2.25, z_m: 1.3}
  - {x_m: 13.5, y_m: 0.5, z_m: 1.3}
  - {x_m: 12.75, y_m: 1.75, z_m: 1.3}
  - {x_m: 4.25, y_m: 22.25, z_m: 1.3}
  - {x_m: 17.25, y_m: 25.25, z_m: 1.3}
  - {x_m: 11.75, y_m: 26.75, z_m: 1.3}
