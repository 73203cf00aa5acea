"""DialogBERT (Gu, Yoo and Ha, AAAI 2021): a hierarchical encoder, a decoder, and two extra losses."""

from talewright.papers.dialogbert.dialogbert.model import DialogBert
from talewright.papers.dialogbert.dialogbert.training import fit
from talewright.research.layers.config import Config

build = DialogBert

__all__ = ["Config", "build", "fit"]
