study: methods
seed: 3
replications: 12
levels: [0.05]
methods:
  mine:keep_large: {use: 'mine:keep_large', cut: 0.5}
  mine:largest: {use: 'mine:largest'}
grid:
- data: ['mine:effects', 'mine:effects_at_once']
  k: [3]
sha256: {'mine:effects': fcbe26552d0136e696d85720b2b87a7f694cb364f943014fd3f32a070fa5c9f9,
  'mine:keep_large': 16bebd6d469a6438128a19748d481731620d71b31d9191e09a2fbe7b671ccc97,
  'mine:largest': 2cba4e426af53f26aa434aed5f69b1f05dafca3c39d4607a9a8b8f9457c89764,
  'mine:effects_at_once': 1a78f164d1414db118c002c64b57af07ef9da82e6e051ddcb04ec18fe5f1758e}
drawn_with:
  numba: [0.68.1]
  numpy: [2.4.6]
  processor: [x86_64]
  python: [3.11.7]
  scipy: [1.17.1]
  simstudy: [0.1.0]
