"""ROCStories (Mostafazadeh et al., NAACL 2016): titled stories of five sentences, one to a row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

_SENTENCES = tuple(f"sentence{number}" for number in range(1, 6))
# Copies of the corpus often lack its ids or its titles.
LAYOUTS = (
    ("storyid", "storytitle", *_SENTENCES),
    ("storytitle", *_SENTENCES),
    ("storyid", *_SENTENCES),
    _SENTENCES,
)


@dataclass(frozen=True)
class RocStory:
    id: str
    """Its `storyid`, or else its place in the table, as "story 3"."""
    title: str
    sentences: tuple[str, ...]


def parse_rocstories(rows: Iterable[Mapping[str, str]]) -> list[RocStory]:
    return [
        RocStory(
            row.get("storyid") or f"story {number}",
            row.get("storytitle", ""),
            tuple(row[column] for column in _SENTENCES),
        )
        for number, row in enumerate(rows, 1)
    ]
