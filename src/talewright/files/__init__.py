"""Users' files: one reader for each kind, the limits, and atomic writes."""
