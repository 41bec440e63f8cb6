# How the stock source differs from a run of the `fast` preset.
map: generated
transfer: none
# The length of one that is learnt when needed. The one that ships had source_steps:=3000000.
steps: 300000
# Short episodes, since each one is a new building in new colours.
randomise: true
episode_steps: 120
warmup_steps: 2000
mirror_acting: false
learning_rate: 1e-3
final_rate_share: 0.03
batch_size: 128
train_interval: 32
replay_size: 500000
lagged_period: 4000
epsilon_start: 0.2
epsilon_end: 0.03
