seed: 3
replications: 5
grid:
  - {n: 12, p: 3, design: ar1, rho: 0.5, k0: 1, x: [random, fixed]}
  - {n: 12, p: 3, design: orthogonal, noise: t5}
methods: least_squares
