# Jedlicka and Guy, Table 2. The camera, the replay size and the fixed start are PEDRA's.
steps: 150000
warmup_steps: 5000
starts: fixed
episode_steps: 1000
init: fresh

network: paper
camera_width: 320
camera_height: 180
frame_width: 103
frame_height: 103
threads: 0

gamma: 0.99
learning_rate: 2e-6
final_rate_share: 1
return_steps: 1
mirror: false
batch_size: 32
train_interval: 16
replay_size: 10000
lagged_period: 15000
lagged_update: average
dropout: 0.1
loss: mse
gate: transition

exploration: epsilon_linear
epsilon_start: 1
epsilon_end: 0.05
temperature_start: 1
temperature_end: 0.07
