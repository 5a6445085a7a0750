title: Train sizes (Figueiredo, Figure 5.8)
notebook: 13_train_sizes_and_topic_counts.ipynb
parameters:
  by: train_size
quick:
  posts: sample
  seeds: ["#preterm"]
  test_size: 500
  train_sizes: [500, 1500]
  topic_counts: [5, 10]
  settings: {passes: 1, max_iterations: 20000}
