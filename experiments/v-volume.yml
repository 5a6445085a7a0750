title: Volume estimated from density (van der Veen, Table 4.1, Figure 4.1 and the appendix)
notebook: 31_volume_estimate.ipynb
parameters:
  posts: timed-pool
  example: "#yycflood"
  words: 10
  moments: 24
  posts_per_moment: 20
quick:
  posts: sample
  seeds: ["#preterm", "#XboxE3"]
  example: null
