title: Posts a search (Figueiredo, Figure 5.11)
notebook: 14_search_variables.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  varied: posts_per_search
  values: [50, 150, 250, 350]
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick: false
