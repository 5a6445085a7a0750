title: "Figueiredo's case study on real posts: Trump against Cruz at the first Republican debate of 2015"
notebook: 20_sentiment_case_study.ipynb
parameters:
  posts: gop-debate
  # Words, which match their hashtags too. Live, their best hashtags have under 70 posts each.
  seeds: [trump, cruz]
  events: [Donald Trump, Ted Cruz]
  # They shared a stage, so they share the live window. The last one is the next morning.
  live:
    - ["2015-08-06T17:00-07:00", "2015-08-06T22:00-07:00"]
    - ["2015-08-06T17:00-07:00", "2015-08-06T22:00-07:00"]
  last: ["2015-08-07T04:00-07:00", "2015-08-07T11:00-07:00"]
  # The debate's own hashtags, and the other rival's.
  remove:
    - ["#gopdebate", "#gopdebates", "#tedcruz", "#cruzcrew", "#tedcruz2016"]
    - ["#gopdebate", "#gopdebates", "#donaldtrump", "#trump2016"]
  # To bing, "conservative" is blame. "Fair and balanced" was the broadcaster's slogan.
  ignore: [conservative, fair, balanced]
quick: false
