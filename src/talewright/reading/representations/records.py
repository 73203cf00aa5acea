"""A story's events as tuples of tokens, each with the sentence that it came from."""

from typing import Literal, get_args

from pydantic import Field

from talewright.reading.records import Reading, Record

Kind = Literal["words", "numbered", "continued", "generalised", "generalised-continued"]
KINDS: tuple[Kind, ...] = get_args(Kind)

EventTuple = tuple[str | None, ...]
"""Subject, verb, object, modifier and perhaps genre, with None for a gap."""


class Genre(Record):
    topic: int
    words: tuple[str, ...]
    """The topic's likeliest words."""

    @property
    def token(self) -> str:
        return f"<GENRE>{self.topic}"


class Row(Record):
    """A sentence, or one clause of it after split-and-prune."""

    sentence: int
    """Its index in the reading."""
    text: str
    """With characters and nouns replaced as they are in the events."""
    events: tuple[EventTuple, ...]
    next_events: tuple[EventTuple, ...] = ()
    """Those of the next row that has any: the output of an input-output pair."""


class Representation(Record):
    kind: Kind
    split_and_prune: bool = False
    genre: Genre | None = None
    rows: tuple[Row, ...] = ()


class RepresentedReading(Reading):
    representation: Representation | None = Field(default=None, exclude_if=lambda value: value is None)
