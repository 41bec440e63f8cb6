# 30 x 24 m: pale exhibition rooms round a rotunda, with pictures, screens and benches.
ceiling_m: 3.4
start: {at_m: [3, 3], height_m: 1.5, yaw_deg: 0}

materials:
  floor: {pattern: planks, colour: [200, 170, 125], accent: [150, 120, 80], size_m: 2.4}
  ceiling: {pattern: panels, colour: [215, 215, 215], accent: [255, 255, 255], size_m: 3.6}
  white: {pattern: plaster, colour: [240, 238, 232], accent: [200, 198, 192], size_m: 3}
  claret: {pattern: plaster, colour: [140, 45, 55], accent: [90, 25, 35], size_m: 2}
  marble: {pattern: stone, colour: [210, 210, 215], accent: [150, 150, 160], size_m: 2.6}
  canvas: {pattern: carpet, colour: [40, 90, 140], accent: [230, 190, 70], size_m: 1.5}
  leather: {pattern: plaster, colour: [55, 45, 40], size_m: 1}

walls:
  - {material: white, points_m: [[0, 24], [0, 0], [26, 0], [30, 4], [30, 24]]}
  - {material: claret, points_m: [[30, 24], [0, 24]]}
  - {material: white, points_m: [[4.2, 12], [11.5, 12]]}
  - {material: white, points_m: [[18.5, 12], [25.8, 12]]}
  - {material: white, points_m: [[15, 4.4], [15, 8.5]]}
  - {material: claret, points_m: [[15, 15.5], [15, 19.6]]}

arcs:
  - {material: marble, centre_m: [15, 12], radius_m: 3.5}

boxes:
  - {material: white, at_m: [7, 18], size_m: [4, 0.3], height_m: 2.4, yaw_deg: 35}
  - {material: claret, at_m: [22.5, 6], size_m: [0.3, 3], height_m: 2.4}
  - {material: leather, at_m: [7.5, 6], size_m: [2.4, 0.7], height_m: 0.45}
  - {material: leather, at_m: [21, 21], size_m: [2.4, 0.7], height_m: 0.45}
  - {material: canvas, at_m: [7, 0.12], size_m: [3, 0.06], base_m: 1, height_m: 1.5}
  - {material: canvas, at_m: [0.12, 18], size_m: [0.06, 2.4], base_m: 0.9, height_m: 1.8}
  - {material: canvas, at_m: [29.88, 8], size_m: [0.06, 2], base_m: 1.1, height_m: 1.2}
  - {material: canvas, at_m: [22, 23.88], size_m: [4, 0.06], base_m: 0.8, height_m: 1.8}
  - {material: canvas, at_m: [8, 12], size_m: [2, 0.28], base_m: 1.1, height_m: 1.3}
  - {material: white, at_m: [2.1, 12], size_m: [4.2, 0.2], base_m: 2.9}
  - {material: white, at_m: [27.9, 12], size_m: [4.2, 0.2], base_m: 2.9}

columns:
  - {material: marble, at_m: [23.5, 17.5], radius_m: 0.5, height_m: 2.1}
