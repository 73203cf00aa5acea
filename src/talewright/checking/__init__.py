"""Whether a story makes sense: its ending, its order and its continuity."""
