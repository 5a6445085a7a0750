title: TORHID's main comparisons on causes that people argue about (Figueiredo, Table 5.3)
notebook: 15_hashtagify_stand_in.ipynb
parameters:
  posts: causes
quick: false
