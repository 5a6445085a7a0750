title: "Figueiredo, Figures 7.1-7.8: Xbox against PlayStation at E3 2018, on invented posts"
notebook: 20_sentiment_case_study.ipynb
parameters:
  # The posts of 2018 are not public. If you have some, give their path here.
  posts: sample
  seeds: ["#XboxE3", "#PlayStationE3"]
  live:
    - ["2018-06-10T13:00-07:00", "2018-06-10T22:00-07:00"]
    - ["2018-06-11T18:00-07:00", "2018-06-12T00:00-07:00"]
  last: ["2018-06-14T00:00-07:00", "2018-06-15T00:00-07:00"]
  # The other press conferences. Each rival's seed is always taken out of the other's network.
  remove:
    - ["#SonyE3", "#NintendoE3", "#NintendoDirect"]
    - ["#XboxBriefing", "#NintendoE3", "#NintendoDirect"]
  # Words in the titles of games.
  ignore: [devil, cry, fallout, death, evil, ghost, smash]
  lexicons: [bing, vader]
  settings: {posts_per_search: 200}
  posts_per_hashtag: 200
quick:
  last: null
  lexicons: [invented]
  settings: {searches: 4, posts_per_search: 100, topics: 5, passes: 1}
