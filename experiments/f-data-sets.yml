title: What Algorithm 1 collects (Figueiredo, Table 5.1, Figure 5.1)
notebook: 11_data_sets.ipynb
quick:
  posts: sample
  seeds: ["#preterm"]
  searches: 20
