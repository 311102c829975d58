study: global_null
title: T1 under the global null
seed: 2013
replications: 100000
statistics: [covariance]
null_steps: [1]
levels: [0.05]
published: {file: global_null_published.csv, replications: 500}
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
