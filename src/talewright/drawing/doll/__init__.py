"""The jointed doll that plays people and animals."""

from talewright.drawing.doll.figure import EXPRESSIONS, POSES, draw_doll

__all__ = ["EXPRESSIONS", "POSES", "draw_doll"]
