title: The hashtag assumption and the tweet filters (van der Veen, Tables 5.2-5.4)
notebook: 33_tweet_filters.ipynb
quick:
  posts: sample
  seeds: ["#preterm"]
  with_auto: true
  off_topic_tests: 1000
  settings: {seed_posts: 200}
