title: TORHID's main comparisons on financial news (Figueiredo, Table 5.3)
notebook: 15_hashtagify_stand_in.ipynb
parameters:
  posts: finance
quick: false
