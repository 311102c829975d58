study: precise_table
title: T1 under the global null, to five digits
seed: 2013
replications: 10000 to 74300
statistics: [covariance]
null_steps: [1]
estimator: conditional
levels: [0.05, 5.0e-05, 5.0e-08]
precision: {tail: 1.0e-05, cap: 10000000}
grid:
- n: [100]
  p: [10, 50, 200]
  rho: [0, 0.2, 0.4, 0.6, 0.8]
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
