"""How alike two pictures are, by the measures of AESOP and of CoDraw (Kim et al., ACL 2019)."""

import math
from itertools import combinations

from talewright.papers.aesop.panels import Item, Picture
from talewright.research.metrics.scores import Ratio

Pair = tuple[Item, Item]

_PERFECT = 5


def object_iou(drawn: Picture, wanted: Picture) -> float:
    """Of the sets of objects, without the background. Two empty pictures agree."""
    union = drawn.ids | wanted.ids
    return len(drawn.ids & wanted.ids) / len(union) if union else 1.0


def scene_similarity(drawn: Picture, wanted: Picture) -> float:
    """5 at best. A wrong pose and a wrong expression each cost 1, as in AESOP; in CoDraw they cost half."""
    union, pairs = len(drawn.ids | wanted.ids), _matched(drawn, wanted)
    if not union:
        return _PERFECT
    lost = sum(count - right for pair in pairs for right, count in _agreements(*pair).values())
    misordered = sum(
        _order(one[0], other[0], axis) != _order(one[1], other[1], axis)
        for one, other in combinations(pairs, 2)
        for axis in ("x", "y")
    )
    return (_PERFECT * len(pairs) - lost - misordered / max(len(pairs) - 1, 1)) / union


def measures(drawn: Picture, wanted: Picture) -> dict[str, Ratio]:
    """Those of an object's attributes are over the objects that both pictures have."""
    agreements = [_agreements(*pair) for pair in _matched(drawn, wanted)]
    return {
        "background": (drawn.background.id == wanted.background.id, 1),
        "iou": (object_iou(drawn, wanted), 1),
        **{
            name: (sum(each[name][0] for each in agreements), sum(each[name][1] for each in agreements))
            for name in ("location", "depth", "flip", "pose", "expression")
        },
        "scene_similarity": (scene_similarity(drawn, wanted), 1),
    }


def _matched(drawn: Picture, wanted: Picture) -> list[Pair]:
    """Of several objects of one kind, the hindmost stands for them all."""
    ours, theirs = ({item.id: item for item in reversed(side.items)} for side in (drawn, wanted))
    return [(ours[id], theirs[id]) for id in sorted(ours.keys() & theirs.keys())]


def _agreements(drawn: Item, wanted: Item) -> dict[str, Ratio]:
    """What has no pose or no expression cannot be given the wrong one."""
    posed, expressive = wanted.pose is not None, wanted.expression is not None
    return {
        "location": (1 - min(math.hypot(drawn.x - wanted.x, drawn.y - wanted.y), 1), 1),
        "depth": (round(drawn.depth) == round(wanted.depth), 1),
        "flip": (drawn.flip == wanted.flip, 1),
        "pose": (posed and drawn.pose == wanted.pose, posed),
        "expression": (expressive and drawn.expression == wanted.expression, expressive),
    }


def _order(one: Item, other: Item, axis: str) -> int:
    """Being level is an order too, so that piling everything up in one spot earns nothing."""
    difference: float = getattr(one, axis) - getattr(other, axis)
    return (difference > 0) - (difference < 0)
