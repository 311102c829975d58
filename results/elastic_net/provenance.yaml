study: elastic_net
title: The elastic net
seed: 2013
replications: 800
statistics: [covariance, next_entry]
null_steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [10, 120]
  rho: [0.4]
  design: [ar1]
  k0: [0, 2]
  signal: [8]
  ridge: [0.5, 5]
sampler_versions: {explicit: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
