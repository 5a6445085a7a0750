title: Every method against people's labels, and subtopics against BERTopic
notebook: 40_benchmark.ipynb
parameters:
  bertopic: true
quick:
  subjects: []
  bertopic: false
  crises: [sample]
  described: [sample]
  tasks: 1
  thesis_settings: {train_size: 1000, topics: 5, passes: 1}
