study: intercept
seed: 0
replications: 3
statistics: [covariance]
null_steps: [1]
levels: [0.05]
grid:
- n: [12]
  p: [3]
  design: ['mine:with_intercept']
  k0: [1]
  signal: [20]
sampler_versions: {explicit: 1}
sha256: {'mine:with_intercept': 0def473e3a714312b5b00157e4ee02339a3a7d0ddb15bf03018de1e6b07be2f1}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.1.0]
