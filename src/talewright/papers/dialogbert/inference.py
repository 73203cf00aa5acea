"""MERGED: write this docstring."""

from pathlib import Path

from talewright.papers.dialogbert import LEARNERS
from talewright.papers.dialogbert.speaker import Speaker


def load_dialogue_model(method: str, folder: Path) -> Speaker:
    speaker: Speaker = next(each for each in LEARNERS if each.name == method).load(folder)
    return speaker
