# 90% intervals for the selected variables' coefficients in the selected model: after four
# entries, at ForwardStop's stop, and from one split of the rows. The unequal variances follow the
# first column, which is a true predictor.
title: Intervals after selection
seed: 2013
replications: 500
grid:
  n: 100
  p: 12
  rho: 0.4
  design: ar1
  k0: 3
  support: spread
  signal: [2, 4]
  noise: [normal, heteroskedastic]
methods:
  - {use: naive, entries: [4, forward_stop]}
  - {use: selective, entries: [4, forward_stop]}
  - split
measures: [coverage, median_length, infinite, variables]
labels: {variables: Intervals reported}
figures:
  - {x: [noise, signal], measures: [coverage, median_length]}
