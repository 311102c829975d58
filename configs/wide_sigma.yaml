# With p > n there is no full model to estimate sigma from. `cv` uses the cross-validated
# lasso's residuals, `cv_refit` least squares on its variables. Where sigma is not known, the
# spacing test uses no estimate at all.
title: Estimating sigma when p > n
seed: 2013
replications: 4000
grid:
  n: 100
  p: 200
  rho: 0.4
  design: ar1
  k0: [0, 3]
  signal: 8
  sigma: [known, cv, cv_refit]
statistics: [covariance, exact]
figures:
  - {kind: summary, x: sigma, colour: statistic, panel: k0, measures: tail}
