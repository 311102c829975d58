study: regression
seed: 3
replications: 5
levels: [0.05]
methods:
  least_squares: {use: least_squares}
grid:
- n: [12]
  p: [3]
  design: [ar1]
  rho: [0.5]
  k0: [1]
  x: [random, fixed]
- n: [12]
  p: [3]
  design: [orthogonal]
  noise: [t5]
sha256: {regression: regression version 1, least_squares: least_squares version 1}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.1.0]
