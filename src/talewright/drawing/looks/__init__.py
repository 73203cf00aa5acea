"""How characters look: from a description in words to a whole cast that the doll can draw."""
