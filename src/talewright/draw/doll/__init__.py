"""The jointed doll that plays people and animals."""

from talewright.draw.doll.figure import EXPRESSIONS, POSES, draw_doll

__all__ = ["EXPRESSIONS", "POSES", "draw_doll"]
