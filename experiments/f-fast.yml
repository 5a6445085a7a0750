title: TORHID against F-TORHID (Figueiredo, Figures 6.3-6.4)
notebook: 16_torhid_against_f_torhid.ipynb
quick:
  posts: sample
  seeds: ["#preterm"]
  train_sizes: [2000]
  posts_per_search: [100]
  topic_counts: [5]
  settings: {topics: 8, passes: 1}
