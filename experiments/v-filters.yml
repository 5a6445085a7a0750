title: The hashtag assumption and the tweet filters (van der Veen, Tables 5.2-5.4)
notebook: 33_tweet_filters.ipynb
parameters:
  posts: timed-pool
  checked: 100
  folds: 10
  gammas: [0, 1]
  off_topic_tests: 18000
quick:
  posts: sample
  seeds: ["#preterm"]
  folds: 3
  off_topic_tests: 1000
  settings: {seed_posts: 200}
