replications: 8
grid: {n: 12, p: 3, design: ar1, k0: 1, signal: 1}
statistics: ["mine:rejects", "mine:wrong_first"]
