title: Frequency thresholds (Figueiredo, Figure 5.12)
notebook: 14_search_variables.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  varied: threshold
  values: [1, 3, 5, 7, 9, 11]
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick: false
