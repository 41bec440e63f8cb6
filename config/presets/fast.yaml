# A compact network that learns in minutes on two cores. What isn't here has its default.
steps: 30000
source_steps: 100000
warmup_steps: 500

network: compact
threads: 1

gamma: 0.95
learning_rate: 3e-4
batch_size: 32
train_interval: 4
replay_size: 50000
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
