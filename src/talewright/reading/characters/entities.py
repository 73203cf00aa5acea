"""Whoever and whatever a text refers to, while it is being read."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from talewright.reading.syntax.words import Word
from talewright.story import Character


@dataclass(eq=False, slots=True)
class Entity:
    kind: str | None = None
    """The noun for it: "girl", "crab", "kite"."""
    kind_is_guessed: bool = False
    """Whether only its name gave the kind: Bear may yet turn out to be a dog."""
    alive: bool = False
    human: bool = False
    names: Counter[str] = field(default_factory=Counter)
    pronoun: str | None = None
    """As the text or the user has settled it."""
    likely_pronoun: str | None = None
    """As a first name suggests; the text may overrule it."""
    count: int | None = 1
    members: tuple[Entity, ...] = ()
    """Those that it stands for, if it is a group of characters or has turned out to be someone else."""
    owner: Entity | None = None
    nouns: list[str] = field(default_factory=list)
    adjectives: Counter[str] = field(default_factory=Counter)
    mentions: list[Word] = field(default_factory=list)
    given: Character | None = None
    is_narrator: bool = False
    speaks: bool = False
    salience: float = 0.0
    last_seen: int = 0
    id: str | None = None
    """Set, like `name`, once it is in the cast."""
    name: str = ""

    def individuals(self) -> list[Entity]:
        return [one for member in self.members for one in member.individuals()] if self.members else [self]

    def absorb(self, other: Entity) -> None:
        """Take over an entity that has turned out to be this one."""
        for word in other.mentions:
            word.entity = self
        self.mentions = [*other.mentions, *self.mentions]
        self.kind = self.kind or other.kind
        self.pronoun = self.pronoun or other.pronoun
        self.owner = self.owner or other.owner
        self.human |= other.human
        self.speaks |= other.speaks
        self.is_narrator |= other.is_narrator
        self.names += other.names
        self.nouns += other.nouns
        self.adjectives += other.adjectives
        self.salience, self.last_seen = (
            max(self.salience, other.salience),
            max(self.last_seen, other.last_seen),
        )
        other.mentions, other.members, other.salience = [], (self,), 0.0
