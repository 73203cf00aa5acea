"""Questions about a story's words."""
