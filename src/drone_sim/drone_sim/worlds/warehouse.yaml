# 34 x 22 m: aisles of tall racks, and a loading bay with pallets and steel posts.
ceiling_m: 3.8
start: {at_m: [3, 2.6], height_m: 1.5, yaw_deg: 0}

materials:
  floor: {pattern: tiles, colour: [150, 150, 145], accent: [110, 110, 105], size_m: 4}
  ceiling: {pattern: planks, colour: [95, 100, 110], accent: [50, 52, 60], size_m: 3}
  block: {pattern: stone, colour: [195, 192, 180], accent: [140, 138, 130], size_m: 1.6}
  shutter: {pattern: planks, colour: [60, 100, 160], accent: [30, 50, 90], size_m: 2}
  rack: {pattern: shelves, colour: [200, 110, 30], accent: [150, 125, 90], size_m: 3}
  carton: {pattern: tiles, colour: [190, 155, 105], accent: [110, 85, 55], size_m: 1.2}
  steel: {pattern: plaster, colour: [220, 190, 40], accent: [120, 100, 20], size_m: 1}

walls:
  - {material: block, closed: true, points_m: [[0, 0], [34, 0], [34, 22], [0, 22]]}

boxes:
  - {material: rack, at_m: [12, 5.3], size_m: [14, 1.2], height_m: 3}
  - {material: rack, at_m: [8, 11], size_m: [6, 1.2], height_m: 3}
  - {material: rack, at_m: [17.5, 11], size_m: [4, 1.2], height_m: 3}
  - {material: rack, at_m: [12, 16.7], size_m: [14, 1.2], height_m: 3}
  - {material: carton, at_m: [27, 6], size_m: [2.4, 2.4], height_m: 1.9, yaw_deg: 12}
  - {material: carton, at_m: [30, 11.5], size_m: [1.2, 1.2], height_m: 0.8}
  - {material: carton, at_m: [23, 20.9], size_m: [3, 1.6], height_m: 1.1}
  - {material: carton, at_m: [33, 21], size_m: [1.6, 1.6], height_m: 2.3}
  - {material: shutter, at_m: [33.88, 6], size_m: [0.06, 4], height_m: 3}
  - {material: shutter, at_m: [33.88, 14], size_m: [0.06, 4], height_m: 3}
  - {material: steel, at_m: [24, 11], size_m: [0.3, 22], base_m: 3.4}

columns:
  - {material: steel, at_m: [24, 11], radius_m: 0.3}
  - {material: steel, at_m: [28.5, 16.5], radius_m: 0.3}
