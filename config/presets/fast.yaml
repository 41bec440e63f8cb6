# A compact network that learns in minutes on two cores. What isn't here has its default.
steps: 20000
warmup_steps: 500

network: compact
frame_width: 32
frame_height: 18
threads: 1
precision: float32

gamma: 0.95
learning_rate: 5e-4
final_rate_share: 0.05
return_steps: 5
double: true
reward_cap: 0.25
crash_penalty: 3
mirror: true
batch_size: 64
train_interval: 8
replay_size: 100000
lagged_period: 500
lagged_update: copy
dropout: 0
loss: mse
gate: mean

exploration: epsilon_linear
epsilon_start: 0.1
epsilon_end: 0.02
temperature_start: 0.05
temperature_end: 0.01
