title: TermFreq, ProbFact and Overlap (van der Veen, Tables 4.2-4.7 and 6.1-6.3, Figure 4.2)
notebook: 30_keyword_methods.ipynb
parameters:
  posts: timed-pool
  examples: ["#yycflood", "#bostonmarathon"]
  top: 15
  longest: 50
  useful_above: 0.8
quick:
  posts: sample
  seeds: ["#preterm", "#guncontrol"]
  examples: null
  longest: 20
