"""A reader for each public data format. Each takes the files as their makers publish them."""
