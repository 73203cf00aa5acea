"""A scene's figures as a reader sees them: what each is called, its colour and its box."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from talewright.drawing.art import BUILTIN_PREFIX, Art, get_art
from talewright.drawing.colours import COLOURS, channels, colour_code
from talewright.drawing.geometry import Box, place_box
from talewright.drawing.render import sprite_of
from talewright.files.books import Book
from talewright.reading.lexicon import hypernyms
from talewright.story import Character, Figure, Scene
from talewright.story.phrases import folded, plural_of

PLAIN_COLOURS = tuple(COLOURS)[: tuple(COLOURS).index("grey") + 1]
_GROUPS = ("animal", "bird", "fish", "insect", "dog", "flower", "tree", "vegetable", "vehicle", "boat", "toy")
_PEOPLE = {
    ("child", "she"): "girl",
    ("child", "he"): "boy",
    ("adult", "she"): "woman",
    ("adult", "he"): "man",
}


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

    @property
    def area(self) -> float:
        return self.box.width * self.box.height

    def is_named(self, words: str) -> bool:
        names = (self.character.name, *self.character.aliases) if self.character else ()
        return any(words == folded(name).removeprefix("the ") for name in names)

    def is_a(self, words: str) -> bool:
        """Whether the folded words are a noun for it, in the singular or plural."""
        return any(words in (noun, plural_of(noun)) for noun in map(folded, self._nouns()))

    def _nouns(self) -> Iterator[str]:
        yield from (self.noun, self.noun.rpartition(" ")[2], "figure", "one")
        yield from ["character"] if self.is_someone else ["thing", "object"]
        yield from (kind for kind in hypernyms(self.noun) if kind in _GROUPS)
        yield from ["fruit"] if "edible fruit" in hypernyms(self.noun) else ()
        look = self.character.look if self.character else {}
        if self.art:
            yield from (self.art.words[0], self.art.category)
        elif look.get("species"):
            yield from (str(look["species"]), "animal")
        elif self.is_someone and "animal" not in hypernyms(self.noun):
            age = str(look.get("age") or "child").replace("baby", "child").replace("elder", "adult")
            yield from ("person", age, "kid" if age == "child" else "grown up")
            yield _PEOPLE.get((age, str(self.character and self.character.pronouns)), "person")

    def __str__(self) -> str:
        return f"{self.name} ({self.figure.id}) at {self.figure.x:.0f}, {self.figure.y:.0f}"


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
