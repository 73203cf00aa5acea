"""Make, read and measure short illustrated stories.

The names in `__all__` are the public API; every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from talewright.errors import StoryError, StoryWarning

if TYPE_CHECKING:
    from talewright.ask.asking import ask
    from talewright.book import export, illustrate, load, personalise, redo, tell, tell_batch
    from talewright.jobs import evaluate, train, tune
    from talewright.judge.check import check
    from talewright.read.corpus import corpus_lint, corpus_stats
    from talewright.read.drafts import read
    from talewright.recommend.asking import recommend
    from talewright.see.cutout import cutout
    from talewright.see.looking import see
    from talewright.see.masks import mask_from_contours
    from talewright.story import Story
    from talewright.write.suggesting import suggest

# Imported on first use, so that `--help` does not wait for the libraries behind them.
_HOMES = {
    "Story": "talewright.story",
    "check": "talewright.judge.check",
    "suggest": "talewright.write.suggesting",
    "corpus_lint": "talewright.read.corpus",
    "corpus_stats": "talewright.read.corpus",
    "read": "talewright.read",
    "see": "talewright.see",
    "ask": "talewright.ask",
    "recommend": "talewright.recommend",
    "cutout": "talewright.see.cutout",
    "mask_from_contours": "talewright.see.masks",
    "evaluate": "talewright.jobs",
    "train": "talewright.jobs",
    "tune": "talewright.jobs",
    "export": "talewright.book",
    "illustrate": "talewright.book",
    "load": "talewright.book",
    "personalise": "talewright.book",
    "redo": "talewright.book",
    "tell": "talewright.book",
    "tell_batch": "talewright.book",
}

__all__ = [
    "Story",
    "StoryError",
    "StoryWarning",
    "ask",
    "check",
    "corpus_lint",
    "corpus_stats",
    "cutout",
    "evaluate",
    "export",
    "illustrate",
    "load",
    "mask_from_contours",
    "personalise",
    "read",
    "recommend",
    "redo",
    "see",
    "suggest",
    "tell",
    "tell_batch",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'talewright' has no attribute {name!r}")
    home = import_module(_HOMES[name])
    # A package named after its command is itself the function: see runtime/verbs.py.
    return home if callable(home) and home.__name__ == f"{__name__}.{name}" else getattr(home, name)
