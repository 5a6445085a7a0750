title: TORHID against a stand-in for Hashtagify (Figueiredo, Tables 5.2-5.6, Figure 5.13)
notebook: 15_hashtagify_stand_in.ipynb
parameters:
  posts: timed-pool
  examples: ["#sandy", "#yycflood", "#bostonmarathon"]
  snapshot: 0.1
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8}
quick:
  posts: sample
  seeds: ["#preterm"]
  examples: ["#preterm"]
  settings: {snowball: true, snowball_searches: 10, train_size: 2000, topics: 8, passes: 1}
