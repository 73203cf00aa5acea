"""Which method writes a book."""

import os

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.runtime.engines import DEFAULT_WRITER
from talewright.writing.brief import Brief

METHODS = ("arc", "draft", "plan", "one-shot")

# The plots of troubles.toml are for young children.
_OLDEST_FOR_ARC = 10


def choose_method(
    name: str, brief: Brief, writer: StrPath | None = None, adapter: StrPath | None = None
) -> str:
    """Return the real name of the method asked for."""
    check_method(name)
    if brief.beats and name not in ("plan", "default"):
        raise StoryError("Only the plan method follows beats. Leave out --method, or the beats.")
    if name != "default":
        return name
    if brief.beats:
        return "plan"
    # Another writer may plot better by itself, and an adapter has learnt to answer the request of `draft`.
    is_usual = adapter is None and os.fspath(writer or DEFAULT_WRITER) == DEFAULT_WRITER
    return "arc" if is_usual and brief.age <= _OLDEST_FOR_ARC else "draft"


def check_method(name: str) -> None:
    if name not in (*METHODS, "default"):
        raise StoryError(f'There is no writing method "{name}". Choose one of: {", ".join(METHODS)}.')
