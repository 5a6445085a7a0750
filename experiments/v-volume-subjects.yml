title: Volume estimated from density, on four years of health news (van der Veen)
notebook: 31_volume_estimate.ipynb
parameters:
  posts: health-news
  seeds: [cancer, heart, diabetes, obesity, drug, kids, women, hospital, brain, food]
