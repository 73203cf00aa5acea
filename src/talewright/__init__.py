"""Make, read and measure short illustrated stories.

The names in `__all__` are the public API; every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from talewright.errors import StoryError, StoryWarning

if TYPE_CHECKING:
    from talewright.jobs import evaluate
    from talewright.see.cutout import cutout
    from talewright.see.masks import mask_from_contours
    from talewright.story import Story

# Imported on first use, so that `--help` does not wait for the libraries behind them.
_HOMES = {
    "Story": "talewright.story",
    "cutout": "talewright.see.cutout",
    "mask_from_contours": "talewright.see.masks",
    "evaluate": "talewright.jobs",
}

__all__ = [
    "Story",
    "StoryError",
    "StoryWarning",
    "cutout",
    "mask_from_contours",
    "evaluate",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'talewright' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
