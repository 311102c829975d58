study: robustness
title: Robustness
seed: 2013
replications: 50000
statistics: [covariance, exact]
null_steps: [1, 2, 3, 4, 5, 6, 7, 8]
levels: [0.05]
grid:
- n: [100]
  p: [10]
  rho: [0.4]
  design: [ar1]
  x: [random, fixed]
  noise: [normal, t5, laplace, exponential]
  sigma: [known, full]
- n: [12]
  p: [30]
  rho: [0.8]
  design: [exchangeable, ar1]
sampler_versions: {tree: 1, fixed: 1, explicit: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
