title: Topic counts (Figueiredo, Figure 5.9)
notebook: 13_train_sizes_and_topic_counts.ipynb
parameters:
  by: topics
quick: false
