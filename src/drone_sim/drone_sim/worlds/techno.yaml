# 26 x 59 m: three office rooms on a curved corridor, with cubicles, desks and racks.
ceiling_m: 3.2
start: {at_m: [2.5, 29.5], height_m: 1.5, yaw_deg: 88}

materials:
  floor: {pattern: carpet, colour: [105, 110, 120], accent: [60, 62, 72], size_m: 2.4}
  ceiling: {pattern: panels, colour: [175, 178, 182], accent: [255, 255, 250], size_m: 2.4}
  concrete: {pattern: tiles, colour: [200, 200, 198], accent: [130, 130, 130], size_m: 3.2}
  brick: {pattern: brick, colour: [150, 80, 60], accent: [190, 180, 170], size_m: 1.2}
  cubicle: {pattern: tiles, colour: [85, 125, 165], accent: [205, 210, 215], size_m: 3.8}
  desk: {pattern: planks, colour: [220, 200, 165], accent: [165, 140, 100], size_m: 2}
  rack: {pattern: shelves, colour: [35, 38, 45], accent: [90, 150, 140], size_m: 1.4}

arcs:
  - {material: brick, centre_m: [40, 29.5], radius_m: 39.7, from_deg: 157, to_deg: 203}
  - {material: concrete, centre_m: [40, 29.5], radius_m: 35.5, from_deg: 154.1, to_deg: 166.15}
  - {material: concrete, centre_m: [40, 29.5], radius_m: 35.5, from_deg: 174, to_deg: 186}
  - {material: concrete, centre_m: [40, 29.5], radius_m: 35.5, from_deg: 193.85, to_deg: 205.9}

walls:
  # The south, middle and north rooms.
  - {material: concrete, points_m: [[3.45, 14], [3.45, 0], [22, 0]]}
  - {material: brick, points_m: [[22, 0], [22, 14], [8.06, 14]]}
  - {material: concrete, points_m: [[5.53, 21], [26, 21], [26, 38], [5.53, 38]]}
  - {material: brick, points_m: [[3.45, 45], [3.45, 59], [22, 59]]}
  - {material: concrete, points_m: [[22, 59], [22, 45], [8.06, 45]]}

boxes:
  # South: a block of four cubicles.
  - {material: cubicle, at_m: [13, 7], size_m: [7, 0.15], height_m: 1.9}
  - {material: cubicle, at_m: [13, 7], size_m: [0.15, 4], height_m: 1.9}
  - {material: cubicle, at_m: [9.5, 7], size_m: [0.15, 4], height_m: 1.9}
  - {material: cubicle, at_m: [16.5, 7], size_m: [0.15, 4], height_m: 1.9}
  - {material: desk, at_m: [13, 7], size_m: [6.8, 1.8], base_m: 0.68, height_m: 0.08}
  - {material: rack, at_m: [21.5, 3], size_m: [0.8, 3], height_m: 2.1}
  - {material: desk, at_m: [7, 0.55], size_m: [4, 0.9], height_m: 0.9}
  # Middle: two rows of cubicles.
  - {material: cubicle, at_m: [11.5, 29.5], size_m: [0.15, 7], height_m: 1.9}
  - {material: cubicle, at_m: [11.5, 26], size_m: [2.6, 0.15], height_m: 1.9}
  - {material: cubicle, at_m: [11.5, 33], size_m: [2.6, 0.15], height_m: 1.9}
  - {material: desk, at_m: [11.5, 29.5], size_m: [1.8, 6.8], base_m: 0.68, height_m: 0.08}
  - {material: cubicle, at_m: [19.5, 29.5], size_m: [0.15, 7], height_m: 1.9}
  - {material: cubicle, at_m: [19.5, 26], size_m: [2.6, 0.15], height_m: 1.9}
  - {material: cubicle, at_m: [19.5, 33], size_m: [2.6, 0.15], height_m: 1.9}
  - {material: desk, at_m: [19.5, 29.5], size_m: [1.8, 6.8], base_m: 0.68, height_m: 0.08}
  - {material: rack, at_m: [16, 37.5], size_m: [4, 0.8], height_m: 2.1}
  - {material: desk, at_m: [25.45, 24], size_m: [0.9, 3], height_m: 1.1}
  # North: server racks and a meeting table.
  - {material: rack, at_m: [10, 52], size_m: [1, 4.5], height_m: 2.3}
  - {material: desk, at_m: [16, 52], size_m: [1.6, 3.6], base_m: 0.68, height_m: 0.08}
  - {material: rack, at_m: [16, 52], size_m: [0.5, 2.4], height_m: 0.68}
  - {material: rack, at_m: [18, 58.5], size_m: [5, 0.8], height_m: 2.3}
  # Lintels over the corridor's ends.
  - {material: concrete, at_m: [5.75, 14], size_m: [4.6, 0.2], base_m: 2.7}
  - {material: concrete, at_m: [5.75, 45], size_m: [4.6, 0.2], base_m: 2.7}

columns:
  - {material: concrete, at_m: [16, 49.6], radius_m: 0.4}
  - {material: concrete, at_m: [16, 54.4], radius_m: 0.4}
