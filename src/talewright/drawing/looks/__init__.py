"""Characters' looks: parsing a description (`parsing.py`) and choosing what it omits (`dressing.py`)."""
