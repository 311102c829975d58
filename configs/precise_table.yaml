# The paper's table again, by conditional Monte Carlo: each replication gives the chance of a
# rejection given its second knot, in place of a yes or a no.
title: T1 under the global null, to five digits
seed: 2013
replications: 10000
estimator: conditional
grid:
  n: 100
  p: [10, 50, 200]
  rho: [0, 0.2, 0.4, 0.6, 0.8]
  design: [exchangeable, ar1, block]
levels: [0.05, 0.00005, 0.00000005]
columns: [variance, tail]
precision: {tail: 0.00001}
figures:
  - {kind: summary, x: rho, colour: design, panel: p, measures: [variance, tail],
     where: {level: 0.05}}
  - {kind: size, colour: rho, panel: p, where: {design: exchangeable}}
