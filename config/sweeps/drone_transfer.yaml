# Does transfer pay? Five buildings that neither the stock source nor any tuning has seen.
# Every condition explores alike. The preset's step size and schedule were tuned for no transfer.
job: drone
seeds: 5
baseline: No transfer

settings:
  map: [techno, complex, warehouse, gallery, garage]
  steps: 10000
  evaluation_flights: 20

sources:
  untrained: {map: pyramid, steps: 1, evaluation_flights: 0}
  pyramid: {map: pyramid, steps: 100000, train_interval: 8, batch_size: 64, evaluation_flights: 0}

conditions:
  No transfer: {transfer: none}
  Default: {}
  Fine-tuning, tuned: {transfer: none, init: source, learning_rate: 1e-5, train_interval: 8, batch_size: 64}
  Fine-tuning, at the preset's rate: {transfer: none, init: source}
  Frozen source: {transfer: none, init: source, warmup_steps: 1000000}
  Default, gate shut: {gate: shut}
  Default, no anchor: {anchor: 0}
  Default, with rate: {transfer: ttql+rate}
  Fresh weights, TTQL: {init: fresh, gate: transition}
  Fresh weights, rate: {init: fresh, transfer: rate}
  Useless source, untrained: {source: untrained}
  Useless source, one map: {source: pyramid}
