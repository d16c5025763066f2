"""Metrics, evaluation, reports and charts. Nothing here feeds back into training."""
