"""Metrics and their confidence intervals. None of them needs torch."""
