title: Naive Bayes and the SVM on Reuters-21578 (van der Veen, Table 5.1)
notebook: 32_reuters.ipynb
parameters:
  posts: reuters
  classes: 10
  folds: 10
  shares: [0.25, 0.35, 0.5, 0.75]
  gamma: 1
quick:
  posts: sample
  classes: 3
  folds: 3
  max_posts: 1000
  shares: [0.5]
