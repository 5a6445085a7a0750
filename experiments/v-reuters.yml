title: Naive Bayes and the SVM on Reuters-21578 (van der Veen, Table 5.1)
notebook: 32_reuters.ipynb
quick:
  posts: sample
  classes: 3
  max_posts: 1000
