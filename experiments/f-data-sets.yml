title: What Algorithm 1 collects (Figueiredo, Table 5.1, Figure 5.1)
notebook: 11_data_sets.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  searches: 1000
  posts_per_search: 1000
  threshold: 0
quick:
  posts: sample
  seeds: ["#preterm"]
  searches: 20
