title: Kernels, with and without the seed (Figueiredo, Figures 5.2-5.7)
notebook: 12_kernels.ipynb
quick:
  posts: sample
  seeds: ["#preterm"]
  test_size: 500
  gammas: [1]
  settings: {train_size: 1500, topics: 8, passes: 1, max_iterations: 20000}
