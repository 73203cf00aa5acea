"""What could happen next in a story."""
