title: Frequency thresholds (Figueiredo, Figure 5.12)
notebook: 14_search_variables.ipynb
parameters:
  varied: threshold
quick: false
