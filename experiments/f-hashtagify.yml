title: TORHID against a stand-in for Hashtagify (Figueiredo, Tables 5.2-5.6, Figure 5.13)
notebook: 15_hashtagify_stand_in.ipynb
quick:
  posts: sample
  seeds: ["#preterm"]
  settings: {snowball: true, snowball_searches: 10, train_size: 2000, topics: 8, passes: 1}
