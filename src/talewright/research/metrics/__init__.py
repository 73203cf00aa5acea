"""Scores, their intervals, and splits of data."""
