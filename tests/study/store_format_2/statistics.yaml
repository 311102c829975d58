seed: 3
replications: 10
grid:
  - {n: 12, p: 3, design: ar1, rho: 0.5, k0: 1, x: [random, fixed], sigma: full}
  - {n: 12, p: 3, design: exchangeable, rho: -0.2, noise: t5, sigma: [known, cv]}
  - {n: 12, p: 3, design: orthogonal}
statistics: [covariance, exact, stepwise]
