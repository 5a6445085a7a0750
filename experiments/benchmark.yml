title: Every method against people's labels, and auto against its targets
notebook: 40_benchmark.ipynb
parameters:
  subjects: [issues, candidates, causes, finance, commodities]
  bertopic: true
  timed: timed-pool
  text_only: text-pool
  siblings: nfl
quick:
  subjects: []
  bertopic: false
  timed: sample
  text_only: null
  siblings: null
  tasks: 1
  label_rounds: 1
  thesis_settings: {train_size: 1000, topics: 5, passes: 1}
