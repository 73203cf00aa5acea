"""The kinds of fact that a library holds: how much each counts, and how it is said."""

from typing import NamedTuple

from talewright.recommending.interactions import ITEM, Fact


class Relation(NamedTuple):
    tail: str
    """The type of entity that it leads to."""
    strength: float
    """Beside a reader of the book, who counts 1."""
    wording: str
    """Follows a book's title or "which". {also} is left out where there is nothing for it to add to."""


RELATIONS = {
    "sequel": Relation(ITEM, 1.5, ""),
    "series": Relation("series", 2, "is {also}in the series {name}"),
    "author": Relation("person", 1.5, "is {also}by {name}"),
    "contributor": Relation("person", 0.15, "{also}has work by {name} in it"),
    "character": Relation("character", 1.5, "is {also}about {name}"),
    "name": Relation("character", 0.3, "{also}has a character called {name}"),
    "kind": Relation("kind", 1, "{also}has {name} in it"),
    "thing": Relation("kind", 0.5, "{also}has {name} in it"),
    "place": Relation("place", 0.4, "is {also}set in {name}"),
    "scene": Relation("place", 0.4, "{also}takes you to {name}"),
    "theme": Relation("theme", 1, "is {also}about {name}"),
    "tag": Relation("tag", 0.7, "is {also}filed under {name}"),
    "level": Relation("level", 0.5, "is {also}at level {name}"),
    "age": Relation("age", 0.5, "is {also}for age {name}"),
    "publisher": Relation("publisher", 2, "was {also}published by {name}"),
    "decade": Relation("decade", 1, "{also}came out in the {name}s"),
}


def fact_about(book: str, relation: str, name: str, share: float = 1) -> Fact:
    """`share` is how large a part of the book the fact is."""
    kind = RELATIONS[relation]
    return Fact((ITEM, book), relation, (kind.tail, name), kind.strength * share)
