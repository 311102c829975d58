# Once three strong predictors are in, T_4, T_5 and T_6 behave as T_1, T_2 and T_3 did.
title: The steps after three true predictors
seed: 2013
replications: 100000
grid:
  n: 100
  p: 10
  design: orthogonal
  k0: 3
  signal: 8
statistics: [stepwise, covariance]
null_steps: [1, 2, 3]
figures:
  - {kind: qq, name: first, panel: statistic, upto: 0.995, where: {step: 4}}
  - {kind: qq, name: steps, panel: step, where: {statistic: covariance}}
