"""A path, as a sentence."""

from collections.abc import Sequence
from itertools import pairwise

from pydantic import BaseModel

from talewright.recommending.graph import ITEM, READER, Graph
from talewright.recommending.library import RELATIONS, Library


class Reason(BaseModel, frozen=True):
    text: str
    weight: float
    """Its share of all the paths to the book, from 0 to 1."""
    path: tuple[str, ...]
    """From a liked book to the suggested one: each title, fact or reader, and the relation between."""


def explain_path(edges: Sequence[int], weight: float, opening: str, graph: Graph, library: Library) -> Reason:
    """The first edge leads from the one who asks to a book, which `opening` introduces: "You liked"."""
    entities = [graph.entities[graph.targets[edge]] for edge in edges]
    names = [library.short_title(name) if kind == ITEM else name for kind, name in entities]
    codes = [int(graph.relations[edge]) for edge in edges[1:]]
    relations = [graph.relation_names[code // 2] for code in codes]
    books = [place for place, (kind, _) in enumerate(entities) if kind == ITEM]
    text = f"{opening} {names[0]}"
    for start, end in pairwise(books):
        other = "this book" if end == books[-1] else names[end]
        if end == start + 1:
            said = f"comes just {'after' if codes[start] % 2 else 'before'} {other} in its series"
        elif entities[start + 1][0] == READER:
            said = f"was read by {reader_label(names[start + 1])}, who also read {other}"
        else:
            # One book's author may be the other's illustrator, so say only what holds for both.
            wording = min(
                (RELATIONS[name] for name in relations[start:end]), key=lambda r: r.strength
            ).wording
            is_alone = len(books) == 2
            said = wording.format(also="also " * is_alone, name=names[start + 1]) + f", like {other}" * (
                not is_alone
            )
        text = f"{_with_full_stop(text)} {names[start]} {said}" if start else f"{text}, which {said}"
    whole = [library.volumes[name].title if kind == ITEM else name for kind, name in entities]
    steps = [
        step for pair in zip(map(_relation_label, relations, codes), whole[1:], strict=True) for step in pair
    ]
    return Reason(text=_with_full_stop(text), weight=weight, path=(whole[0], *steps))


def reader_label(name: str) -> str:
    return f"Reader {name}" if name.isdecimal() else name


def _with_full_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _relation_label(name: str, code: int) -> str:
    if code < 2:
        return "read by" if code else "read"
    return f"{name} of" if code % 2 else name
