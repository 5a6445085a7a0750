title: TermFreq, ProbFact and Overlap, on subjects other than crises (van der Veen)
notebook: 30_keyword_methods.ipynb
parameters:
  posts: issues
  more_corpora: [candidates, causes, finance, commodities]
  with_auto: false
