title: TweetRetriever before and after the 0.2 rule, on subjects other than crises (van der Veen)
notebook: 34_final_application.ipynb
parameters:
  posts: issues
  more_corpora: [candidates, causes, finance, commodities]
  with_auto: false
