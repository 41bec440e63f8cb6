# Plain double DQN, for `ttql train deep`. What isn't here has its default.
steps: 100000
warmup_steps: 1000

network: nature
threads: 1

gamma: 0.99
learning_rate: 2.5e-4
final_rate_share: 0.1
return_steps: 3
double: true
mirror: false
batch_size: 32
train_interval: 4
replay_size: 50000
lagged_period: 1000
lagged_update: copy
dropout: 0
loss: huber
gate: mean

exploration: epsilon_exponential
epsilon_start: 1
epsilon_end: 0.02
temperature_start: 1
temperature_end: 0.05
