study: later_steps
title: Three null steps on correlated designs
seed: 2013
replications: 100000
statistics: [covariance]
null_steps: [1, 2, 3]
levels: [0.05]
grid:
- n: [50, 100, 500]
  p: [10]
  rho: [0, 0.4, 0.8]
  design: [exchangeable, ar1, block]
sampler_versions: {tree: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
