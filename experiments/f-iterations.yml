title: Iterations of the crawl (Figueiredo, Figure 5.10)
notebook: 14_search_variables.ipynb
parameters:
  varied: searches
quick:
  posts: sample
  seeds: ["#preterm"]
  values: [1, 5]
  settings: {snowball: true, snowball_searches: 10, train_size: 2000, topics: 8, passes: 1}
