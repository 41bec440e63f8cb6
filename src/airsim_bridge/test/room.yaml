# A grey room. From the start, the wall ahead is 10 m away and the one on the left 3 m.
ceiling_m: 4
start: {at_m: [3.1, 5], height_m: 1.5, yaw_deg: 90}
materials:
  floor: {colour: [120, 120, 120]}
  ceiling: {colour: [160, 160, 160]}
  wall: {colour: [200, 200, 200]}
  marker: {colour: [255, 0, 0], accent: [255, 0, 0]}
walls:
  - {material: wall, closed: true, points_m: [[0, -5], [20, -5], [20, 15.1], [0, 15.1]]}
boxes:
  # A red marker, 3 m ahead, above and to the left.
  - {material: marker, at_m: [1.1, 8.05], size_m: [1, 0.1], base_m: 2.4, height_m: 1}
