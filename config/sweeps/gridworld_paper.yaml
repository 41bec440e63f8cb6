# The experiments of Ikeda et al., "Knowledge Reuse Degree Asymmetry in Transfer Reinforcement
# Learning". A condition runs every combination of its lists.
job: gridworld
figures: gridworld_paper
baseline: No transfer

settings:
  trials: 100
  map: [mild, medium, severe]

conditions:
  No transfer:
    transfer: none
  Fixed rate:
    transfer: fixed
    tau: [0.01, 0.03, 0.1, 0.3, 1]
  Symmetric:  # Section 4.1
    transfer: symmetric
    d: [0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.2, 0.3, 0.4]
  Asymmetric:  # Section 4.2
    transfer: asymmetric
    d1: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
    d2: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
