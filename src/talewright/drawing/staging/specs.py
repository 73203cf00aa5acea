"""`FigureSpec`: what a figure in a picture should be and do, before it has a position."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from talewright.drawing.art import BUILTIN_PREFIX, Art, get_art
from talewright.drawing.staging.vocabulary import is_alive, word_set
from talewright.story import Character, Figure

Relation = Literal[
    "held", "worn", "hugging", "riding", "on", "in", "under", "behind", "before", "above", "beside"
]

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")


class Link(NamedTuple):
    """How a figure relates to another, its anchor: it is "held" by it, "on" it, and so on."""

    relation: Relation
    anchor: FigureSpec


class PositionHint(NamedTuple):
    """A preferred position, in the same terms as a `Figure`'s."""

    x: float
    y: float
    scale: float
    flip: bool


@dataclass(eq=False)
class FigureSpec:
    """One character or one thing."""

    key: str
    """Its name in events: "@mia" or "kite". The members of a group share one."""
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
    """The figure that it should face."""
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
    def is_creature(self) -> bool:
        """Whether it is bundled art of something alive."""
        return self.art is not None and is_alive(self.art)

    @property
    def art_name(self) -> str:
        return self.art.name if self.art else ""

    @property
    def shows(self) -> str:
        """As `Figure.shows`."""
        return f"@{self.character.id}" if self.character else BUILTIN_PREFIX + self.art_name

    def art_in(self, word_list: str) -> bool:
        """Whether its art is in this list of the [things] in words.toml."""
        return self.art_name in word_set("things", word_list)

    def fresh_copy(self) -> FigureSpec:
        """Return a copy with the same art, colour and size, but no pose or links."""
        return FigureSpec(self.key, self.label, art=self.art, colour=self.colour, size=self.size)

    def link_to(self, relation: Relation, anchor: FigureSpec) -> bool:
        """Link it to an anchor, unless it has a link or this would make a cycle. Return whether it did."""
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
    """Return the specs without those that are `gone`, and clear the links and facings to those."""
    for spec in specs:
        spec.link = None if spec.link and spec.link.anchor in gone else spec.link
        spec.facing = None if spec.facing in gone else spec.facing
    return [spec for spec in specs if spec not in gone]
