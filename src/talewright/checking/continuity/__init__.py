"""Slips in a story's continuity: names, pronouns, and pages that are repeated, foreign or misplaced."""
