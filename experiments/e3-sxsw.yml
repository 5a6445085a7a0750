title: "Figueiredo's case study on real posts: Apple against Google at SXSW 2011"
notebook: 20_sentiment_case_study.ipynb
parameters:
  posts: sxsw
  seeds: ["#apple", "#google"]
  events: [Apple, Google]
  # The festival's own hashtags, and the other rival's products.
  remove:
    - ["#sxsw", "#sxswi", "#android", "#circles"]
    - ["#sxsw", "#sxswi", "#ipad", "#ipad2", "#iphone", "#itunes"]
quick: false
