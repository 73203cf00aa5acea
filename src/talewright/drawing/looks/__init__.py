"""How characters look: from a description in words to a whole cast that the doll can draw."""

from talewright.drawing.looks.dressing import dress_cast
from talewright.drawing.looks.kinds import KINDS_OF_PEOPLE
from talewright.drawing.looks.parsing import parse_character
from talewright.drawing.looks.phrases import look_from_words

__all__ = ["KINDS_OF_PEOPLE", "dress_cast", "look_from_words", "parse_character"]
