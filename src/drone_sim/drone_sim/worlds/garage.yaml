# 38 x 26 m: a low, dim car park with rows of pillars, a stair core and parked cars and vans.
ceiling_m: 2.8
start: {at_m: [4, 9], height_m: 1.5, yaw_deg: 0}

materials:
  floor: {pattern: carpet, colour: [70, 72, 75], accent: [50, 50, 54], size_m: 3}
  ceiling: {pattern: panels, colour: [115, 115, 112], accent: [240, 240, 220], size_m: 4}
  concrete: {pattern: stone, colour: [150, 148, 142], accent: [105, 103, 98], size_m: 3.6}
  painted: {pattern: brick, colour: [70, 130, 95], accent: [170, 190, 175], size_m: 1.4}
  red: {pattern: plaster, colour: [170, 35, 30], size_m: 2}
  blue: {pattern: plaster, colour: [40, 70, 140], size_m: 2}
  van: {pattern: tiles, colour: [225, 225, 225], accent: [150, 150, 155], size_m: 3.5}

walls:
  - {material: concrete, closed: true, points_m: [[0, 0], [38, 0], [38, 20], [32, 26], [0, 26]]}
  - {material: painted, closed: true, points_m: [[15, 10], [22, 10], [22, 16], [15, 16]]}

boxes:
  - {material: red, at_m: [3, 2.4], size_m: [1.8, 4.2], height_m: 1.2}
  - {material: blue, at_m: [11, 2.4], size_m: [1.8, 4.2], height_m: 1.25}
  - {material: van, at_m: [19, 2.7], size_m: [2, 5], height_m: 2.2}
  - {material: red, at_m: [28, 2.4], size_m: [1.8, 4.2], height_m: 1.2}
  - {material: van, at_m: [36.8, 2.7], size_m: [2, 5], height_m: 2.2}
  - {material: blue, at_m: [9, 23.6], size_m: [1.8, 4.2], height_m: 1.25}
  - {material: van, at_m: [1.2, 23.3], size_m: [2, 5], height_m: 2.2}
  - {material: red, at_m: [25, 23.6], size_m: [1.8, 4.2], height_m: 1.2}

columns:
  - {material: concrete, at_m: [7.5, 6], radius_m: 0.4}
  - {material: concrete, at_m: [7.5, 13], radius_m: 0.4}
  - {material: concrete, at_m: [7.5, 20], radius_m: 0.4}
  - {material: concrete, at_m: [18.5, 21], radius_m: 0.4}
  - {material: concrete, at_m: [30, 6], radius_m: 0.4}
  - {material: concrete, at_m: [30, 13], radius_m: 0.4}
  - {material: concrete, at_m: [29, 20], radius_m: 0.4}
