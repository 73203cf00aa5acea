"""Make, read and measure short illustrated stories.

The names in `__all__` are the public API; every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from talewright.errors import StoryError, StoryWarning

if TYPE_CHECKING:
    from talewright.book import export, illustrate, load, redo, tell
    from talewright.story import Story

# Imported on first use, so that `--help` does not wait for the libraries behind them.
_HOMES = {
    "Story": "talewright.story",
    "export": "talewright.book",
    "illustrate": "talewright.book",
    "load": "talewright.book",
    "redo": "talewright.book",
    "tell": "talewright.book",
}

__all__ = [
    "Story",
    "StoryError",
    "StoryWarning",
    "export",
    "illustrate",
    "load",
    "redo",
    "tell",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'talewright' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
