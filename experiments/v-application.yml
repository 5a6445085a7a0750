title: TweetRetriever before and after the 0.2 rule (van der Veen, Tables 6.4-6.7)
notebook: 34_final_application.ipynb
quick:
  posts: sample
  seeds: ["#preterm", "#guncontrol"]
  with_auto: true
