"""What reading finds in a text. Dumping a `Reading` gives the JSON of `read --json`.

Wherever a record points at someone or something, "@id" is one of the cast and anything else is a
noun in its dictionary form ("kite", "teddy bear"), as in events.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from talewright.reading.document import ParsedSentence, to_span
from talewright.story import Character, Event

if TYPE_CHECKING:
    from spacy.tokens import Span


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Profile(Record):
    """A character in words, the most frequent first."""

    does: tuple[str, ...] = ()
    undergoes: tuple[str, ...] = ()
    described: tuple[str, ...] = ()
    """Adjectives ("old", "shy") and what they have or wear ("curly hair", "red hat")."""


class CastMember(Character):
    """A character with what the text says of them."""

    profile: Profile = Profile()
    named: bool = Field(default=True, exclude=True)
    """False for "the crab" and for a narrator who gives no name."""
    count: int | None = Field(default=1, exclude=True)
    """2 for "two sisters"; None for "the children", whose number is not given."""

    @property
    def character(self) -> Character:
        """The entry for story.json, without what reading derived."""
        derived = CastMember.model_fields.keys() - Character.model_fields.keys()
        return Character.model_validate({key: value for key, value in self if key not in derived})


class Mention(Record):
    """Words that stand for a character. "They" gives one mention for each character meant."""

    character: str
    """The character's id, without "@"."""
    start: int
    end: int
    """The words are `sentence.span[start:end]`."""
    form: Literal["name", "noun", "pronoun"]
    in_speech: bool = False
    present: bool = True
    """False if they are only talked about, thought of or missed here."""


class Thing(Record):
    """A noun phrase that is not one of the cast. "It" is given as the thing that it stands for."""

    noun: str
    """The head, in the singular: "bear"."""
    name: str
    """The head with its compound: "teddy bear". Events and placements use this."""
    count: int | None = 1
    """None for a plural whose number is not given."""
    adjectives: tuple[str, ...] = ()
    owner: str | None = None
    present: bool = True
    """False if it is denied, a figure of speech, or only wished for or talked about."""
    in_speech: bool = False
    token: int = 0
    """The head is `sentence.span[token]`."""


class Placement(Record):
    """Where someone or something is: ("@mia", "behind", "tree")."""

    subject: str
    relation: Literal["on", "in", "under", "behind", "before", "above", "beside"]
    landmark: str


class Sentence(Record):
    text: str
    events: tuple[Event, ...] = ()
    page: int = Field(default=0, exclude=True)
    """The index of its page, from 0."""
    mentions: tuple[Mention, ...] = Field(default=(), exclude=True)
    things: tuple[Thing, ...] = Field(default=(), exclude=True)
    placements: tuple[Placement, ...] = Field(default=(), exclude=True)
    speakers: tuple[str, ...] = Field(default=(), exclude=True)
    """The ids of those who speak in it."""
    parsed: InstanceOf[ParsedSentence] | None = Field(default=None, exclude=True, repr=False)

    @cached_property
    def span(self) -> "Span":
        """The parse, in the text's own words. A name is one token; a character's has the type PERSON."""
        assert self.parsed, "only a sentence that was read has a parse"
        return to_span(self.parsed)


class Quote(Record):
    text: str
    """Without its quotation marks."""
    speaker: str | None = None
    """Always "@id"."""
    sentence: int = Field(default=0, exclude=True)
    """The index of the sentence that it starts in."""


class ChainEvent(Record):
    """One step of a narrative chain: a verb, and the character's part in it."""

    verb: str
    role: Literal["subject", "object", "modifier"]
    sentence: int


class Chain(Record):
    """All that happens to one character, in the order of telling."""

    character: str
    """Always "@id"."""
    events: tuple[ChainEvent, ...]


class Reading(Record):
    cast: tuple[CastMember, ...] = ()
    """The most important first."""
    sentences: tuple[Sentence, ...] = ()
    quotes: tuple[Quote, ...] = ()
    chains: tuple[Chain, ...] = ()

    def on_page(self, page: int) -> tuple[Sentence, ...]:
        return tuple(sentence for sentence in self.sentences if sentence.page == page)

    def events_on_page(self, page: int) -> tuple[Event, ...]:
        return tuple(event for sentence in self.on_page(page) for event in sentence.events)
