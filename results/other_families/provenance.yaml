study: other_families
title: Logistic, Poisson and Cox models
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
  family: [binomial, poisson, cox]
  censoring: [0.3]
  k0: [0, 2]
  signal: [1]
  scale: [variance]
- n: [100]
  p: [10]
  rho: [0.4]
  design: [ar1]
  family: [binomial, cox]
  prevalence: [0.1]
  censoring: [0.9]
  scale: [variance]
sampler_versions: {family: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
