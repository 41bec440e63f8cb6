# 18 x 14 m: a furnished house whose rooms loop round a central block.
ceiling_m: 3.2
start: {at_m: [4, 2.6], height_m: 1.5, yaw_deg: 0}

materials:
  floor: {pattern: planks, colour: [180, 130, 80], accent: [95, 60, 35], size_m: 2}
  ceiling: {pattern: plaster, colour: [245, 243, 235], accent: [190, 188, 180], size_m: 3}
  paint: {pattern: plaster, colour: [235, 222, 195], accent: [170, 155, 130], size_m: 2}
  sage: {pattern: plaster, colour: [165, 195, 165], accent: [100, 130, 105], size_m: 2}
  chimney: {pattern: brick, colour: [160, 85, 65], accent: [215, 205, 190], size_m: 1}
  books: {pattern: shelves, colour: [90, 55, 30], accent: [200, 170, 150], size_m: 1.5}
  oak: {pattern: planks, colour: [130, 85, 50], accent: [70, 45, 25], size_m: 1.2}
  fabric: {pattern: carpet, colour: [70, 90, 150], accent: [40, 50, 95], size_m: 0.8}
  kitchen: {pattern: tiles, colour: [235, 235, 235], accent: [120, 125, 130], size_m: 1.2}
  window: {pattern: tiles, colour: [185, 220, 255], accent: [255, 255, 255], size_m: 1.6}

walls:
  - {material: paint, points_m: [[0, 14], [0, 0], [18, 0]]}
  - {material: sage, points_m: [[18, 0], [18, 14], [0, 14]]}
  - {material: paint, closed: true, points_m: [[5.5, 5], [12.5, 5], [12.5, 9], [5.5, 9]]}
  # The stubs beside the doorways.
  - {material: paint, points_m: [[9, 0], [9, 1]]}
  - {material: sage, points_m: [[9, 14], [9, 13]]}
  - {material: paint, points_m: [[0, 7], [1.3, 7]]}

boxes:
  - {material: paint, at_m: [9, 3], size_m: [0.2, 4], base_m: 2.6}
  - {material: sage, at_m: [9, 11], size_m: [0.2, 4], base_m: 2.6}
  - {material: paint, at_m: [3.4, 7], size_m: [4.2, 0.2], base_m: 2.6}
  # The living room.
  - {material: chimney, at_m: [12.8, 7], size_m: [0.5, 2]}
  - {material: fabric, at_m: [17.35, 6.5], size_m: [1.1, 2.6], height_m: 0.45}
  - {material: fabric, at_m: [17.75, 6.5], size_m: [0.3, 2.6], height_m: 0.95}
  - {material: oak, at_m: [15.7, 6.5], size_m: [0.7, 1.3], height_m: 0.4}
  - {material: books, at_m: [14, 0.35], size_m: [4, 0.5], height_m: 2.2}
  # The kitchen, with a table.
  - {material: kitchen, at_m: [14.5, 13.55], size_m: [5, 0.7], height_m: 0.9}
  - {material: kitchen, at_m: [14.5, 13.7], size_m: [5, 0.4], base_m: 1.6, height_m: 0.8}
  - {material: kitchen, at_m: [17.5, 13.5], size_m: [0.8, 0.8], height_m: 2}
  - {material: oak, at_m: [15, 11], size_m: [1.8, 1], base_m: 0.7, height_m: 0.07}
  - {material: oak, at_m: [15, 11], size_m: [1, 0.25], height_m: 0.7}
  # The bedroom and the hall.
  - {material: fabric, at_m: [1.2, 12], size_m: [2.2, 1.8], height_m: 0.6}
  - {material: oak, at_m: [6, 13.55], size_m: [2.4, 0.7], height_m: 2.2}
  - {material: books, at_m: [0.35, 3.5], size_m: [0.5, 2.4], height_m: 1.2}
  - {material: window, at_m: [4.8, 0.11], size_m: [3.2, 0.04], base_m: 0.8, height_m: 1.6}
  - {material: window, at_m: [17.89, 2.8], size_m: [0.04, 2.4], base_m: 0.8, height_m: 1.6}
  - {material: window, at_m: [0.11, 9.2], size_m: [0.04, 2.4], base_m: 0.8, height_m: 1.6}

columns:
  - {material: oak, at_m: [0.7, 0.7], radius_m: 0.3, height_m: 1.6}
