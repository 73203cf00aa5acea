"""What `suggest` returns."""

from typing import Any

from pydantic import BaseModel, Field

from talewright.story import Event

OFFERED = 3


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Neighbour(BaseModel, frozen=True):
    name: str
    story: str
    likeness: float
    """The cosine of the two characters' vectors."""


class Action(BaseModel, frozen=True):
    verb: str
    chance: float


class Portrait(BaseModel, frozen=True):
    """A character as the character model sees them."""

    name: str
    neighbours: tuple[Neighbour, ...]
    actions: tuple[Action, ...]


class Suggestion(BaseModel, frozen=True):
    event: Event
    text: str
    speaker: str | None = _optional()
    """The name of whoever says a reply."""
    why: str | None = _optional()
    character: Portrait | None = _optional()
