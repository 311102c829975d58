study: wide_sigma
title: Estimating sigma when p > n
seed: 2013
replications: 4000
statistics: [covariance, exact]
null_steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [200]
  rho: [0.4]
  design: [ar1]
  k0: [0, 3]
  signal: [8]
  sigma: [known, cv, cv_refit]
sampler_versions: {tree: 1, explicit: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
