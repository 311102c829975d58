# Run this file with `simstudy run`, and draw its figures with `simstudy plot`.
# Edit it, or my_methods.py, at will: only what an edit touches is drawn again.
title: Student against Welch
seed: 1
replications: 5000                # drawn for each cell

grid:                             # one value or a list; the cells are all the combinations
  data: my_methods:two_groups     # the generator. Its parameters are the other keys
  n: [10, 30]
  ratio: [0.25, 1, 4]

methods:                          # all of them see the same data
  - my_methods:student
  - my_methods:welch
  # An option with several values gives a method for each:
  # - {use: my_methods:welch, name: narrow, confidence: [0.8, 0.9]}

reference: my_methods:welch       # adds each method's paired differences from this one
measures: [coverage, median_length, rejection_rate]   # without this line, all that apply
levels: [0.05]

# Go on drawing until the standard errors are this small:
# precision: {coverage: 0.001, cap: 1000000}
