study: unknown_sigma
title: T1 with sigma estimated
seed: 2013
replications: 100000
statistics: [covariance, covariance_exp, exact]
null_steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [10, 50, 80]
  rho: [0, 0.4, 0.8]
  design: [ar1]
  sigma: [full]
sampler_versions: {tree: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
