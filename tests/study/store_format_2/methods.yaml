seed: 3
replications: 12
grid: {data: ["mine:effects", "mine:effects_at_once"], k: 3}
methods: [{use: "mine:keep_large", cut: 0.5}, "mine:largest"]
