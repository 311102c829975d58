# The paper's statistic, times 1 + ridge, beside the default test: under the global null, and at
# the first step after two true predictors.
title: The elastic net
seed: 2013
replications: 800
grid:
  n: 100
  p: [10, 120]
  rho: 0.4
  design: ar1
  k0: [0, 2]
  signal: 8
  ridge: [0.5, 5]
statistics: [covariance, next_entry]
figures:
  - {kind: summary, name: size, x: [p, k0], colour: statistic, panel: ridge, measures: tail}
  - {kind: qq, colour: statistic, panel: [ridge, p, k0]}
