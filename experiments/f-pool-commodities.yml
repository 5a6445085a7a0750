title: TORHID's main comparisons on commodities in news stories (Figueiredo, Table 5.3)
notebook: 15_hashtagify_stand_in.ipynb
parameters:
  posts: commodities
quick: false
