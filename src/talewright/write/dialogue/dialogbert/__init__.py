"""DialogBERT (Gu, Yoo and Ha, AAAI 2021): a hierarchical encoder, a decoder, and two extra losses."""

from talewright.nn.shape import Description
from talewright.write.dialogue.dialogbert.model import DialogBert
from talewright.write.dialogue.dialogbert.training import fit

build = DialogBert

__all__ = ["Description", "build", "fit"]
