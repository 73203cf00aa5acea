"""A parser for each public data format."""
