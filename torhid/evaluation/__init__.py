"""Scores against labels, audits, and the machinery that reruns the theses' experiments."""
