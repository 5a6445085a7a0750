title: TermFreq, ProbFact and Overlap (van der Veen, Tables 4.2-4.7 and 6.1-6.3, Figure 4.2)
notebook: 30_keyword_methods.ipynb
quick:
  posts: sample
  seeds: ["#preterm", "#guncontrol"]
  with_auto: true
  longest: 20
