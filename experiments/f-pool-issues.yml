title: TORHID's main comparisons on a debate's issues (Figueiredo, Table 5.3)
notebook: 15_hashtagify_stand_in.ipynb
parameters:
  posts: issues
quick: false
