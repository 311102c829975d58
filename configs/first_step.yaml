# Why a new test is needed: the best of ten drops in RSS is far from chi-squared(1).
# T_1, T_2 and T_3 are near exponentials of mean 1, 1/2 and 1/3.
title: The first steps under the global null
seed: 2013
replications: 100000
grid:
  n: 100
  p: 10
  design: orthogonal
statistics: [stepwise, covariance]
null_steps: [1, 2, 3]
figures:
  - {kind: qq, name: first, panel: statistic, upto: 0.995, where: {step: 1}}
  - {kind: qq, name: steps, panel: step, where: {statistic: covariance}}
