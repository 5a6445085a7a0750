title: TORHID against F-TORHID (Figueiredo, Figures 6.3-6.4)
notebook: 16_torhid_against_f_torhid.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  train_sizes: [30000, 50000]
  posts_per_search: [250, 150]
  topic_counts: [25, 5]
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick:
  posts: sample
  seeds: ["#preterm"]
  train_sizes: [2000]
  posts_per_search: [100]
  topic_counts: [5]
  settings: {topics: 8, passes: 1}
