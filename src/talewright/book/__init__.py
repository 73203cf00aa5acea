"""The pipeline: from a premise, a draft or photos to a book in a folder."""

from talewright.book.batch import tell_batch
from talewright.book.exporting import export, load
from talewright.book.illustrating import illustrate, illustrated
from talewright.book.remaking import personalise, redo
from talewright.book.telling import brief_for, tell

__all__ = [
    "brief_for",
    "export",
    "illustrate",
    "illustrated",
    "load",
    "personalise",
    "redo",
    "tell",
    "tell_batch",
]
