study: study
seed: 0
replications: 8
statistics: ['mine:rejects', 'mine:wrong_first']
null_steps: [1]
levels: [0.05]
grid:
- n: [12]
  p: [3]
  design: [ar1]
  k0: [1]
  signal: [1]
sampler_versions: {explicit: 1}
sha256: {'mine:rejects': f940c9706bbde24f10eeb60ed78cf1c01b313ad51679bb4638f04927d33b3a9c,
  'mine:wrong_first': aaba032c3392116288fd582e9083bfe9dde32b57ea5e80dbc64a834a130e8a57}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.1.0]
