# Which rule finds the true predictors, and at what price? No method is told sigma.
# ForwardStop bounds `false_steps`, the share of steps taken after the model was complete.
# `fdr`, the share of false variables, is larger: one that enters before the last true one stays.
title: Stopping rules
seed: 2013
replications: 200
grid:
  - {n: 100, p: 40, design: exchangeable, rho: 0.3, k0: 7, signal: 5, support: spread}
  - {n: 100, p: 200, design: ar1, rho: 0.4, k0: 5, signal: 6, support: spread}
  - {n: 200, p: 20, design: ar1, rho: 0.7, k0: 4, signal: 6, support: spread}
  - {n: 30, p: 10, design: ar1, rho: 0.3, k0: 2, signal: 4, support: spread}
methods:
  - forward_stop
  - {use: forward_stop, name: spacing, test: spacing}
  - {use: forward_stop, name: stepwise, path: stepwise}
  - strong_stop
  - first_large
  - cv_lasso
  - bic
reference: forward_stop
measures: [power, fdr, model_size, false_steps, any_false_step, nothing_selected]
labels:
  spacing: ForwardStop, spacing
  stepwise: ForwardStop, stepwise
  fdr: False variables
figures:
  - {name: methods, x: [n, p], measures: [power, fdr, model_size]}
  - name: forward_stop
    x: [n, p]
    measures: [power, nothing_selected, false_steps, fdr]
    where: {method: [forward_stop, spacing, stepwise]}
