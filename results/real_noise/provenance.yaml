study: real_noise
title: Size on data like real ones
seed: 2013
replications: 2000
statistics: [covariance, exact, next_entry]
null_steps: [1]
levels: [0.05]
grid:
- n: [100]
  p: [20]
  design: [ar1, binary]
  rho: [0.4]
  noise: [normal, lognormal, heteroskedastic]
  sigma: [full]
sampler_versions: {explicit: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
