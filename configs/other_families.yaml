# The paper's statistic has no theory outside the linear model. Here it is beside the default
# test, under the global null and at the first step after two true predictors.
title: Logistic, Poisson and Cox models
seed: 2013
replications: 800
grid:
  - n: 100
    p: [10, 120]
    rho: 0.4
    design: ar1
    family: [binomial, poisson, cox]
    censoring: 0.3
    k0: [0, 2]
    signal: 1
    scale: variance
  # A rare event: about ten in a hundred rows.
  - n: 100
    p: 10
    rho: 0.4
    design: ar1
    family: [binomial, cox]
    prevalence: 0.1
    censoring: 0.9
    scale: variance
statistics: [covariance, next_entry]
figures:
  - {kind: summary, name: size, colour: statistic, measures: tail,
     x: [family, p, k0, prevalence, censoring]}
  - {kind: qq, colour: statistic, panel: [family, p, k0],
     where: {prevalence: 0.5, censoring: 0.3}}
