"""What reruns the theses and the benchmark: the runner, its cache, and the steps of the experiments."""
