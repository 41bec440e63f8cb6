# A compact network that learns in seconds on one core. What isn't here has its default.
steps: 20000
warmup_steps: 100

network: compact
frame_width: 32
frame_height: 18
threads: 1
precision: float32

gamma: 0.95
learning_rate: 1e-3
final_rate_share: 0.05
return_steps: 5
double: true
reward_cap: 0.25
crash_penalty: 3
mirror: true
mirror_acting: true
batch_size: 32
train_interval: 2
replay_size: 100000
lagged_period: 200
lagged_update: copy
dropout: 0
loss: mse

gate: mean
anchor: 100
trusted_rate_share: 0.1
trusted_interval_factor: 2

exploration: epsilon_linear
epsilon_start: 0.02
epsilon_end: 0.01
temperature_start: 0.05
temperature_end: 0.01
