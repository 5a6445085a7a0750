title: The hashtag assumption and the tweet filters, on subjects other than crises (van der Veen)
notebook: 33_tweet_filters.ipynb
parameters:
  posts: issues
  more_corpora: [candidates, causes, finance, commodities]
  with_auto: false
  gammas: [1]
