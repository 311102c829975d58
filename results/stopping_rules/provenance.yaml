study: stopping_rules
title: Stopping rules
seed: 2013
replications: 200
reference: forward_stop
measures: [power, fdr, model_size, false_steps, any_false_step, nothing_selected]
levels: [0.05]
methods:
  forward_stop: {use: forward_stop}
  spacing: {use: forward_stop, test: spacing}
  stepwise: {use: forward_stop, path: stepwise}
  strong_stop: {use: strong_stop}
  first_large: {use: first_large}
  cv_lasso: {use: cv_lasso}
  bic: {use: bic}
grid:
- n: [100]
  p: [40]
  design: [exchangeable]
  rho: [0.3]
  k0: [7]
  signal: [5]
  support: [spread]
- n: [100]
  p: [200]
  design: [ar1]
  rho: [0.4]
  k0: [5]
  signal: [6]
  support: [spread]
- n: [200]
  p: [20]
  design: [ar1]
  rho: [0.7]
  k0: [4]
  signal: [6]
  support: [spread]
- n: [30]
  p: [10]
  design: [ar1]
  rho: [0.3]
  k0: [2]
  signal: [4]
  support: [spread]
versions: {engine: 1, regression: 1, forward_stop: 1, strong_stop: 1, first_large: 1,
  cv_lasso: 1, bic: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
