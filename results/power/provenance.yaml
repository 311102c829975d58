study: power
title: Power at the first step
seed: 2013
replications: 20000
statistics: [covariance, exact, max_t]
steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [10, 200]
  rho: [0.5]
  design: [ar1]
  x: [fixed]
  k0: [1, 3]
  signal: [0, 1, 2, 3, 4, 5, 6]
sampler_versions: {fixed: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
