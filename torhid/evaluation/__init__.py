"""Measuring a dataset: scores against labels, audits and sentiment."""
