title: Topic counts (Figueiredo, Figure 5.9)
notebook: 13_train_sizes_and_topic_counts.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  by: topics
  test_size: 1500
  train_sizes: [5000, 10000, 30000, 50000]
  topic_counts: [5, 10, 25, 50, 75]
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick: false
