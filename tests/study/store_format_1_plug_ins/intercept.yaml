replications: 3
grid: {n: 12, p: 3, design: "mine:with_intercept", k0: 1, signal: 20}
