"""A scene's figures as a reader sees them: what each is called, and where it is beside another."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from unicodedata import normalize

from talewright.draw.art import BUILTIN_PREFIX, Art, get_art
from talewright.draw.backgrounds import BACKDROPS
from talewright.draw.colours import COLOURS, channels, colour_code
from talewright.draw.geometry import Box, place_box
from talewright.draw.render import sprite_of
from talewright.files.books import Book
from talewright.read.lexicon import hypernyms
from talewright.story import Character, Figure, Scene
from talewright.story.phrases import plural_of

PLAIN_COLOURS = (
    "red",
    "orange",
    "yellow",
    "green",
    "blue",
    "purple",
    "pink",
    "brown",
    "black",
    "white",
    "grey",
)
BESIDE = 60
"""The widest gap, in scene units, between two things that are next to each other."""

_CHILDREN = ("girl", "boy", "child", "baby")


def folded(text: str) -> str:
    """Return the words alone, in a form that letter case and the way of typing accents do not change."""
    return " ".join(re.findall(r"\w+(?:'\w+)*", normalize("NFKC", text).casefold().replace("’", "'")))


@dataclass(frozen=True, eq=False)
class Seen:
    figure: Figure
    character: Character | None
    art: Art | None
    box: Box
    depth: int
    """Its place from back to front."""

    @property
    def centre(self) -> tuple[float, float]:
        return self.figure.x, (self.box.top + self.box.bottom) / 2

    @property
    def noun(self) -> str:
        own = self.character.kind if self.character else self.figure.label
        return own or (self.art.words[0] if self.art else "figure")

    @property
    def name(self) -> str:
        """Such as "Mia" or "the red kite"."""
        if self.character:
            return self.character.name
        return " ".join(filter(None, ["the", self.figure.colour and self.colour, self.noun]))

    @property
    def is_someone(self) -> bool:
        return bool(self.character) or self.figure.art == "doll"

    @property
    def given_colour(self) -> str | None:
        own = self.character.look.get("colour") if self.character else None
        return str(own) if own else self.figure.colour if self.art else None

    @property
    def colour(self) -> str | None:
        """The word that it was given, or else the plain colour nearest to its paint."""
        paint = self.given_colour or (self.art.paint if self.art else None)
        return paint and (paint.casefold() if paint.casefold() in COLOURS else plain_colour(paint))

    def is_called(self, words: str) -> bool:
        """Whether the folded words are its name, or a noun for it in the singular or plural."""
        if self.character and words in {
            _bare(each) for each in (self.character.name, *self.character.aliases)
        }:
            return True
        return any(words in (noun, plural_of(noun)) for noun in map(folded, self._nouns()))

    def _nouns(self) -> Iterator[str]:
        yield from (self.noun, self.noun.rpartition(" ")[2], "figure", "one")
        yield "character" if self.is_someone else "thing"
        yield from () if self.is_someone else ["object"]
        if self.art:
            yield from (self.art.words[0], self.art.category)
        elif self.character and self.character.look.get("species"):
            yield from (str(self.character.look["species"]), "animal")
        elif self.is_someone and "animal" not in hypernyms(self.noun)[:-1]:
            yield "person"
        if self.noun in _CHILDREN:
            yield from ("child", "kid")
        yield from (kind for kind in hypernyms(self.noun) if kind in _GROUPS)
        yield from ["fruit"] if "edible fruit" in hypernyms(self.noun) else ()

    def __str__(self) -> str:
        return f"{self.name} ({self.figure.id}) at {self.figure.x:.0f}, {self.figure.y:.0f}"


_GROUPS = ("animal", "bird", "fish", "insect", "dog", "flower", "tree", "vegetable", "vehicle", "boat", "toy")


def _bare(name: str) -> str:
    return folded(name).removeprefix("the ")


def plain_colour(colour: str) -> str:
    own = channels(colour_code(colour))
    return min(PLAIN_COLOURS, key=lambda word: math.dist(own, channels(COLOURS[word])))


def figures_in(scene: Scene, book: Book) -> list[Seen]:
    cast = {character.id: character for character in book.story.cast}
    seen = []
    for depth, figure in enumerate(scene.figures):
        character = cast.get(figure.cast or "")
        name = character.art if character else str(figure.art)
        art = get_art(name.removeprefix(BUILTIN_PREFIX)) if name.startswith(BUILTIN_PREFIX) else None
        box = place_box(sprite_of(figure, book.story.cast, book.assets).box, figure)
        seen.append(Seen(figure, character, art, box, depth))
    return seen


def scenery_of(scene: Scene) -> tuple[str, ...]:
    """Return the nouns for what the backdrop itself shows, which has no figures to count or measure."""
    backdrop = BACKDROPS.get(scene.background.art.removeprefix(BUILTIN_PREFIX))
    if not backdrop:
        return ()
    return (
        *backdrop.shows,
        *(("book", "clock", "plant") if backdrop.indoor else ("cloud", "star", "flower", "tree", "bush")),
    )


def distance(one: Seen, other: Seen) -> float:
    return math.dist(one.centre, other.centre)


def gap(one: Seen, other: Seen) -> float:
    a, b = one.box, other.box
    return math.hypot(max(a.left - b.right, b.left - a.right, 0), max(a.top - b.bottom, b.top - a.bottom, 0))


def _is_on(one: Seen, other: Seen) -> bool:
    """Its foot is within the other's outline, clear of the ground that the other stands on."""
    box, foot = other.box, one.figure
    is_within = box.left < foot.x < box.right and box.top - 8 <= foot.y < box.bottom - 0.1 * box.height
    is_backed = one.depth > other.depth or bool(other.art and other.art.opening) or foot.y < box.top + 8
    return is_within and is_backed and one.figure.held_by is None


def _is_under(one: Seen, other: Seen) -> bool:
    return other.box.left < one.figure.x < other.box.right and one.centre[1] > other.centre[1]


RELATIONS: dict[str, Callable[[Seen, Seen], bool]] = {
    "left of": lambda one, other: one.figure.x < other.figure.x,
    "right of": lambda one, other: one.figure.x > other.figure.x,
    "above": lambda one, other: one.box.bottom <= other.centre[1],
    "below": lambda one, other: other.box.bottom <= one.centre[1],
    "under": _is_under,
    "on": _is_on,
    "behind": lambda one, other: one.depth < other.depth and not gap(one, other),
    "in front of": lambda one, other: one.depth > other.depth and not gap(one, other),
    "next to": lambda one, other: gap(one, other) <= BESIDE,
    "holding": lambda one, other: other.figure.held_by == one.figure.id,
    "held by": lambda one, other: one.figure.held_by == other.figure.id,
    "taller than": lambda one, other: one.box.height > other.box.height,
    "shorter than": lambda one, other: one.box.height < other.box.height,
    "bigger than": lambda one, other: one.box.overlap(one.box) > other.box.overlap(other.box),
    "smaller than": lambda one, other: one.box.overlap(one.box) < other.box.overlap(other.box),
}
"""Left and right are the reader's."""
