study: statistics
seed: 3
replications: 10
statistics: [covariance, exact, stepwise]
null_steps: [1]
levels: [0.05]
grid:
- n: [12]
  p: [3]
  design: [ar1]
  rho: [0.5]
  k0: [1]
  x: [random, fixed]
  sigma: [full]
- n: [12]
  p: [3]
  design: [exchangeable]
  rho: [-0.2]
  noise: [t5]
  sigma: [known, cv]
- n: [12]
  p: [3]
  design: [orthogonal]
sampler_versions: {tree: 1, fixed: 1, explicit: 1, orthogonal: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.1.0]
