# 23 x 23 m: a triangular hall with two islands, and corridors that loop round its sides.
ceiling_m: 3.2
start: {at_m: [11.5, 2.5], height_m: 1.5, yaw_deg: 90}

materials:
  floor: {pattern: tiles, colour: [70, 185, 195], accent: [35, 110, 125], size_m: 2}
  ceiling: {pattern: panels, colour: [150, 35, 35], accent: [255, 215, 190], size_m: 3}
  brick: {pattern: brick, colour: [165, 75, 50], accent: [205, 195, 180], size_m: 1.2}
  pale_brick: {pattern: brick, colour: [200, 150, 100], accent: [110, 90, 70], size_m: 1.2}
  stone: {pattern: stone, colour: [175, 170, 155], accent: [85, 80, 75], size_m: 2}
  sandstone: {pattern: stone, colour: [215, 190, 140], accent: [130, 105, 70], size_m: 2.4}
  granite: {pattern: stone, colour: [115, 115, 125], accent: [55, 55, 65], size_m: 1.6}
  crate: {pattern: planks, colour: [185, 140, 85], accent: [95, 65, 35], size_m: 1.4}

walls:
  - {material: brick, points_m: [[0, 20], [0, 0], [23, 0], [23, 20]]}
  - {material: pale_brick, points_m: [[23, 20], [20, 23], [3, 23], [0, 20]]}
  # The hall's slanting sides.
  - {material: stone, closed: true, points_m: [[4, 9], [9.3, 18.8], [4, 18.8]]}
  - {material: sandstone, closed: true, points_m: [[19, 9], [19, 18.8], [13.7, 18.8]]}

boxes:
  # The islands.
  - {material: granite, at_m: [6.5, 4.8], size_m: [3, 1.6]}
  - {material: sandstone, at_m: [16, 4.8], size_m: [1.8, 1.8], yaw_deg: 45}
  # A screen, crates, benches and a beam.
  - {material: crate, at_m: [11.5, 10], size_m: [2.2, 0.3], height_m: 2}
  - {material: crate, at_m: [0.8, 0.8], size_m: [1.3, 1.3], height_m: 2.2}
  - {material: crate, at_m: [22.1, 1], size_m: [1.4, 1.6], height_m: 1.3}
  - {material: granite, at_m: [0.45, 13], size_m: [0.7, 3], height_m: 0.6}
  - {material: granite, at_m: [22.55, 14], size_m: [0.7, 3], height_m: 0.9}
  - {material: crate, at_m: [16, 22.5], size_m: [2, 0.8], height_m: 1.8}
  - {material: stone, at_m: [11.5, 18.6], size_m: [4.6, 0.4], base_m: 2.7}

columns:
  - {material: granite, at_m: [7, 22.6], radius_m: 0.4}
  - {material: stone, at_m: [22.6, 7], radius_m: 0.4}
  - {material: stone, at_m: [0.4, 7], radius_m: 0.4}
