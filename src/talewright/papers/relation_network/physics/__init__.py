"""Balls that move in a box, some tied by springs and rods that cannot be seen."""
