title: TweetRetriever before and after the 0.2 rule (van der Veen, Tables 6.4-6.7)
notebook: 34_final_application.ipynb
parameters:
  posts: timed-pool
  examples: ["#yycflood", "#westtx", "#haiyan"]
  checked: 200
quick:
  posts: sample
  seeds: ["#preterm", "#guncontrol"]
  examples: null
