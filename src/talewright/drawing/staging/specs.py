"""What a picture should show, before anything has a position."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from talewright.drawing.art import BUILTIN_PREFIX, Art, get_art
from talewright.story import Character, Figure

Relation = Literal[
    "held", "worn", "hugging", "riding", "on", "in", "under", "behind", "before", "above", "beside"
]

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")


class Link(NamedTuple):
    relation: Relation
    anchor: FigureSpec


class PositionHint(NamedTuple):
    """Where a figure is wanted, as a figure gives it."""

    x: float
    y: float
    scale: float
    flip: bool


@dataclass(eq=False)
class FigureSpec:
    """One character or one thing."""

    key: str
    """As events name it: "@mia" or "kite". The members of a group share theirs."""
    label: str
    character: Character | None = None
    art: Art | None = None
    """Absent for a doll and for a picture of the user's own."""
    colour: str | None = None
    size: float = 1
    pose: str | None = None
    expression: str | None = None
    medium: str = "ground"
    """Where it is: ground, air, water, sky or wall."""
    link: Link | None = None
    facing: FigureSpec | None = None
    """Whom or what it attends to."""
    chasing: bool = False
    pinned: Figure | None = None
    """The figure that the user has placed for it."""
    references: frozenset[str] = frozenset()
    """Every way in which the page's events name it."""
    owner: str | None = None
    hint: PositionHint | None = None
    """Where a learned illustrator wants it."""

    @classmethod
    def from_character(cls, character: Character, key: str) -> FigureSpec:
        is_bundled = character.art.startswith(BUILTIN_PREFIX)
        art = get_art(character.art.removeprefix(BUILTIN_PREFIX)) if is_bundled else None
        return cls(key, character.name, character, art)

    @property
    def is_doll(self) -> bool:
        return self.character is not None and self.character.art == "doll"

    @property
    def is_one_of_many(self) -> bool:
        """Whether it is "the second sister", who has no name but her place in a group."""
        return self.character is not None and self.character.id.partition("-")[0] in ORDINALS

    @property
    def art_name(self) -> str:
        return self.art.name if self.art else ""

    @property
    def shows(self) -> str:
        """As `Figure.shows`."""
        return f"@{self.character.id}" if self.character else BUILTIN_PREFIX + self.art_name

    def fresh_copy(self) -> FigureSpec:
        """Return the same thing, for another picture."""
        return FigureSpec(self.key, self.label, art=self.art, colour=self.colour, size=self.size)

    def link_to(self, relation: Relation, anchor: FigureSpec) -> bool:
        """Attach it, unless it is attached already or would end up resting on itself."""
        below: FigureSpec | None = anchor
        while below is not None and below is not self:
            below = below.link.anchor if below.link else None
        if self.link or below is self:
            return False
        self.link = Link(relation, anchor)
        return True

    def to_figure(self) -> Figure:
        """Return it as a figure at the origin."""
        if self.pinned:
            return self.pinned
        return Figure(
            id="f",
            cast=self.character.id if self.character else None,
            art=None if self.character else BUILTIN_PREFIX + self.art_name,
            label=self.label,
            x=0,
            y=0,
            pose=self.pose,
            expression=self.expression,
            colour=self.colour,
        )


def remove_specs(gone: Collection[FigureSpec], specs: Sequence[FigureSpec]) -> list[FigureSpec]:
    """Return the other roles, none of which rests on or attends to one that is gone."""
    for spec in specs:
        spec.link = None if spec.link and spec.link.anchor in gone else spec.link
        spec.facing = None if spec.facing in gone else spec.facing
    return [spec for spec in specs if spec not in gone]
