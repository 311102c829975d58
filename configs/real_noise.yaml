# Rare 0/1 columns, skewed noise and unequal variances break the Gaussian tests.
# next_entry, the default for users' data, also flips the signs of the rows' contributions.
title: Size on data like real ones
seed: 2013
replications: 2000
grid:
  n: 100
  p: 20
  design: [ar1, binary]
  rho: 0.4
  noise: [normal, lognormal, heteroskedastic]
  sigma: full
statistics: [covariance, exact, next_entry]
labels: {exact: Spacing}
figures:
  - {kind: summary, x: noise, colour: statistic, panel: design, measures: tail}
