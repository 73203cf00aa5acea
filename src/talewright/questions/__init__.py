"""Questions about stories and pictures."""
