"""A path, as a sentence."""

from collections.abc import Sequence
from itertools import pairwise

from pydantic import BaseModel

from talewright.corpora.interactions import ITEM, READER
from talewright.recommend.graph import Graph
from talewright.recommend.library.relations import RELATIONS
from talewright.recommend.library.shelves import Library, without_suffix


class Reason(BaseModel, frozen=True):
    text: str
    weight: float
    """Its share of all the paths to the book, from 0 to 1."""
    path: tuple[str, ...]
    """From a liked book to the suggested one: each title, fact or reader, and the relation between."""


def reason_of(edges: Sequence[int], weight: float, graph: Graph, library: Library) -> Reason:
    """The first edge leads from the one who asks to a book that they liked."""
    entities = [graph.entities[graph.targets[edge]] for edge in edges]
    names = [library.volumes[name].title if kind == ITEM else name for kind, name in entities]
    codes = [int(graph.relations[edge]) for edge in edges[1:]]
    relations = [graph.relation_names[code // 2] for code in codes]
    books = [place for place, (kind, _) in enumerate(entities) if kind == ITEM]
    text = f"You liked {without_suffix(names[0])}"
    for start, end in pairwise(books):
        is_last = end == books[-1]
        other = "this book" if is_last else without_suffix(names[end])
        if end == start + 1:
            said = f"comes just {'after' if codes[start] % 2 else 'before'} {other} in its series"
        elif entities[start + 1][0] == READER:
            said = f"was read by {_person(names[start + 1])}, who also read {other}"
        else:
            said = RELATIONS[relations[start]].wording.format(also="also " * is_last, name=names[start + 1])
            said += "" if is_last else f", like {other}"
        text += f". {without_suffix(names[start])} {said}" if start else f", which {said}"
    steps = [step for pair in zip(map(_relation, relations, codes), names[1:], strict=True) for step in pair]
    return Reason(
        text=text if text.endswith(tuple(".!?")) else f"{text}.", weight=weight, path=(names[0], *steps)
    )


def _relation(name: str, code: int) -> str:
    if code < 2:
        return "read by" if code else "read"
    return f"{name} of" if code % 2 else name


def _person(name: str) -> str:
    return f"reader {name}" if name.isdecimal() else name
