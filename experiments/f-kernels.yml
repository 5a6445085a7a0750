title: Kernels, with and without the seed (Figueiredo, Figures 5.2-5.7)
notebook: 12_kernels.ipynb
parameters:
  posts: timed-pool
  seeds: ["#sandy", "#yycflood", "#bostonmarathon"]
  test_size: 1500
  kernels: [linear, polynomial, radial, sigmoid]
  gammas: [1, 10, 100]
  costs: [1, 10, 100]
  max_iterations: {linear: 100000, polynomial: 20000, radial: 100000, sigmoid: 100000}
  # Gigabytes for the SVM. With less it gives the same answer, to its tolerance, more slowly.
  settings: {memory: 8, train_size: 30000, topics: 25}
quick:
  posts: sample
  seeds: ["#preterm"]
  test_size: 500
  gammas: [1]
  costs: [1, 100]
  settings: {train_size: 1500, topics: 8, passes: 1}
