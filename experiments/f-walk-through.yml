title: Each step of TORHID on one seed (Figueiredo, Tables 4.1-4.8, Figures 4.1-4.2)
notebook: 10_walk_through.ipynb
quick:
  settings: {snowball_searches: 20, train_size: 2000, topics: 5, passes: 1}
