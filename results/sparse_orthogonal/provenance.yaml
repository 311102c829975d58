study: sparse_orthogonal
title: The steps after three true predictors
seed: 2013
replications: 100000
statistics: [stepwise, covariance]
null_steps: [1, 2, 3]
levels: [0.05]
grid:
- n: [100]
  p: [10]
  design: [orthogonal]
  k0: [3]
  signal: [8]
sampler_versions: {orthogonal: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
