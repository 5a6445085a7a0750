"""Figures. Each is a small function of a table or a graph that takes `ax` and returns it."""
