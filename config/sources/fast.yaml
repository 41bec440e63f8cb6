# How the stock source differs from a run of the `fast` preset.
map: pyramid
transfer: none
# Short episodes, since each one is a new set of colours.
randomise: true
episode_steps: 100
learning_rate: 1e-3
epsilon_start: 0.3
epsilon_end: 0.05
