study: sparse_null
title: The first step after the true predictors
seed: 2013
replications: 50000
statistics: [covariance]
null_steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [50]
  rho: [0, 0.2, 0.4, 0.6, 0.8]
  design: [exchangeable, ar1, block]
  k0: [1, 2, 3]
  signal: [8, 16]
sampler_versions: {tree: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
