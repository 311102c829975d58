study: far_tail
title: Size at small levels
seed: 2013
replications: 4000000
statistics: [covariance, exact]
null_steps: [1]
levels: [0.05, 0.005, 0.0005, 5.0e-05]
published: {file: far_tail_published.csv, replications: 2000}
grid:
- n: [201]
  p: [10, 200]
  design: [orthogonal]
sampler_versions: {orthogonal: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
