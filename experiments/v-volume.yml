title: Volume estimated from density (van der Veen, Table 4.1, Figure 4.1 and the appendix)
notebook: 31_volume_estimate.ipynb
quick:
  posts: sample
  seeds: ["#preterm", "#XboxE3"]
