# The experiments of Jedlicka and Guy (arXiv 2407.10835): Table 3's nine conditions, and UCB in
# each family, from pyramid to techno and to complex. The network is the compact one.
job: drone
seeds: 5
baseline: No transfer, linear ε
measure: reward  # As in the paper's figure 4.

settings:
  map: [techno, complex]
  source: pyramid
  network: compact
  starts: fixed
  gate: transition
  # Table 2's schedules, at a fifteenth of their length.
  steps: 10000
  warmup_steps: 333
  exploration_steps: 8000
  lagged_period: 1000
  epsilon_start: 1
  epsilon_end: 0.05
  temperature_start: 1
  temperature_end: 0.07
  # What suits the compact network.
  learning_rate: 5e-4
  batch_size: 32
  train_interval: 4
  # The paper's plain update.
  double: false
  reward_cap: 0
  crash_penalty: 0
  lagged_update: average
  return_steps: 1
  mirror: false
  mirror_acting: false
  final_rate_share: 1

sources:
  pyramid:  # One map in its own colours, at Table 2's full length.
    map: pyramid
    randomise: false
    exploration: epsilon_linear
    steps: 150000
    warmup_steps: 5000
    exploration_steps: 120000

conditions:
  No transfer, linear ε: {transfer: none, init: fresh, exploration: epsilon_linear}
  No transfer, exponential ε: {transfer: none, init: fresh, exploration: epsilon_exponential}
  No transfer, Boltzmann: {transfer: none, init: fresh, exploration: boltzmann}
  No transfer, UCB: {transfer: none, init: fresh, exploration: ucb}
  # The paper's "no TTQL": plain Q-learning from the source's weights.
  Fine-tuning, linear ε: {transfer: none, init: source, exploration: epsilon_linear}
  Fine-tuning, exponential ε: {transfer: none, init: source, exploration: epsilon_exponential}
  Fine-tuning, Boltzmann: {transfer: none, init: source, exploration: boltzmann}
  Fine-tuning, UCB: {transfer: none, init: source, exploration: ucb}
  TTQL, linear ε: {transfer: ttql, init: fresh, exploration: epsilon_linear}
  TTQL, exponential ε: {transfer: ttql, init: fresh, exploration: epsilon_exponential}
  TTQL, Boltzmann: {transfer: ttql, init: fresh, exploration: boltzmann}
  TTQL, UCB: {transfer: ttql, init: fresh, exploration: ucb}
