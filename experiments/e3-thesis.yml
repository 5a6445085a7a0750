title: "Figueiredo, Figures 7.1-7.8: Xbox against PlayStation at E3 2018, on invented posts"
notebook: 20_sentiment_case_study.ipynb
quick:
  lexicons: [vader]
  settings: {searches: 4, posts_per_search: 100, topics: 5, passes: 1}
