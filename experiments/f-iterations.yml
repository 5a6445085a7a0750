title: Iterations of the crawl (Figueiredo, Figure 5.10)
notebook: 14_search_variables.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  varied: searches
  values: [1, 5, 15, 25, 35]
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick:
  posts: sample
  seeds: ["#preterm"]
  values: [1, 5]
  settings: {snowball: true, snowball_searches: 10, train_size: 2000, topics: 8, passes: 1}
