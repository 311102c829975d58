study: intervals
title: Intervals after selection
seed: 2013
replications: 500
measures: [coverage, median_length, infinite, variables]
levels: [0.05]
methods:
  naive(entries=4): {use: naive, entries: 4}
  naive(entries=forward_stop): {use: naive, entries: forward_stop}
  selective(entries=4): {use: selective, entries: 4}
  selective(entries=forward_stop): {use: selective, entries: forward_stop}
  split: {use: split}
grid:
- n: [100]
  p: [12]
  rho: [0.4]
  design: [ar1]
  k0: [3]
  support: [spread]
  signal: [2, 4]
  noise: [normal, heteroskedastic]
versions: {engine: 1, regression: 1, naive: 1, selective: 1, split: 1}
sha256: {}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.2.0]
