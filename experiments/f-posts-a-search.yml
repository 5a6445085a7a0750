title: Posts a search (Figueiredo, Figure 5.11)
notebook: 14_search_variables.ipynb
parameters:
  varied: posts_per_search
quick: false
