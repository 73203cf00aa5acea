"""What `suggest --reply` loads through the registry."""

from talewright.papers.dialogbert.eval import load_model as load_dialogue_model

__all__ = ["load_dialogue_model"]
