# How the stock source differs from a run of the `paper` preset: one map, in its own colours.
map: pyramid
transfer: none
steps: 150000
