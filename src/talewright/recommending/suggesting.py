"""The books that paths lead to from those that were liked, ranked, each with its reasons."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from talewright.errors import warn
from talewright.papers.kprn import KPRN
from talewright.papers.kprn.baselines import BASELINES, leaning
from talewright.papers.kprn.config import RankingSettings
from talewright.recommending.graph import Graph, Numbers, Weights
from talewright.recommending.interactions import ITEM, Read
from talewright.recommending.library.shelves import Library, Volume
from talewright.recommending.paths import NO_EDGE, Paths, PathSampler
from talewright.recommending.reasons import Reason, reason_of
from talewright.runtime.checkpoints import require_checkpoint
from talewright.story.phrases import joined

YOU_LIKED = "You liked"

_YOU = ""
"""The one who asks, as a reader. No history can hold this name."""
_SHORTLIST, _SHORTLIST_DRAWS = 300, 200
_DRAWS = 2_000
_REASONS, _LEAST_WEIGHT = 3, 0.02
_SETTINGS = RankingSettings()


class Recommendation(BaseModel, frozen=True):
    title: str
    author: str | None
    score: float
    """Higher is better. It compares the books of one answer."""
    reasons: tuple[Reason, ...]
    """The weightiest first. There is at least one."""


class Suggester:
    """Only a book that some path leads to is suggested, since no other has a reason."""

    def __init__(
        self,
        library: Library,
        liked: Mapping[str, str],
        reads: Collection[Read] = (),
        *,
        last_resort: bool = False,
    ) -> None:
        """`liked` has each book's key, and the words with which a reason brings it up."""
        self._library, self._liked, self._has_history = library, liked, bool(reads)
        facts = library.last_resorts() if last_resort else library.facts
        self._graph = Graph(library.volumes, {*reads, *((_YOU, key) for key in liked)}, facts)
        self._you = self._graph.reader(_YOU)
        self._sampler = PathSampler(self._graph, walks=_SETTINGS.walks, fading=_SETTINGS.fading)
        self._volumes = [library.volumes[key] for _, key in self._graph.entities[: self._graph.items]]
        self._fame = np.array([volume.fame for volume in self._volumes])

    def suggest(
        self, count: int, method: str = "blend", model: Path | None = None, shunned: Collection[str] = ()
    ) -> list[tuple[Volume, Recommendation]]:
        graph, library = self._graph, self._library
        known = (same for key in (*self._liked, *shunned) for same in library.editions(library.volumes[key]))
        items = np.delete(np.arange(graph.items), [graph.numbers[ITEM, volume.key] for volume in known])
        chances = self._sampler.chances(self._you, items, np.random.default_rng(0))
        items, scores = items[chances > 0], chances[chances > 0]
        if model:
            items = items[self._best(items, scores, max(_SHORTLIST, count))]
            scores, paths = self._by_kprn(model, items)
            best = owners = self._best(items, scores, count)
        else:
            if self._has_history and method == "blend":  # With no history, the blend is the walk.
                scores = scores * leaning(graph, _SETTINGS)(self._you, items)
            elif self._has_history and method != "walk":
                scores = BASELINES[method](graph, _SETTINGS)(self._you, items)
            best = self._best(items, scores, count)
            paths = self._sampler.paths(self._you, items[best], _DRAWS, np.random.default_rng(0))
            owners = np.arange(len(best))
        found = []
        for place, owner in zip(best, owners, strict=True):
            volume, score = self._volumes[items[place]], float(f"{scores[place]:.4g}")
            if why := self._reasons(paths, owner):
                book = Recommendation(
                    title=volume.title, author=volume.author or None, score=score, reasons=why
                )
                found.append((volume, book))
        return found

    def _by_kprn(self, folder: Path, items: Numbers) -> tuple[Weights, Paths]:
        refusal = f"{folder} holds no kprn model. Make one with `talewright train kprn`."
        require_checkpoint(folder, [KPRN.job], refusal)
        model = KPRN.load(folder)
        reasoner = model.on(self._graph, _SETTINGS.walks, _SHORTLIST_DRAWS)
        if new := sorted(set(self._graph.relation_names) - set(model.config.relations)):
            warn(f"The model has learnt nothing about {joined(new)}. Train it again with this --library.")
        if not self._has_history:
            warn("A model does not hold the history that it learnt from. It does better with --history.")
        logits, paths = reasoner.explain(self._you, items)
        return 1 / (1 + np.exp(-logits)), paths

    def _best(self, items: Numbers, scores: Weights, count: int) -> Numbers:
        """Return the places of the best, one for each work."""
        best: list[int] = []
        seen: set[Volume] = set()
        # In float32, scores that differ only by the order of their sums are ties.
        for place in np.lexsort((-self._fame[items], -scores.astype(np.float32))):
            if len(best) == count:
                break
            if (volume := self._volumes[items[place]]) not in seen:
                best.append(place)
                seen.update(self._library.editions(volume))
        return np.array(best, np.int64)

    def _reasons(self, paths: Paths, owner: int) -> tuple[Reason, ...]:
        graph = self._graph
        edges, weights = paths.edges[paths.owners == owner], paths.weights[paths.owners == owner]
        shares = weights / (weights.sum() or 1)
        reasons: dict[str, Reason] = {}
        for row in np.argsort(-shares, kind="stable")[: 2 * _REASONS]:
            if not reasons or shares[row] >= _LEAST_WEIGHT:
                steps = edges[row][edges[row] != NO_EDGE].tolist()
                opening = self._liked[graph.entities[graph.targets[steps[0]]][1]]
                reason = reason_of(steps, math.floor(shares[row] * 1e4) / 1e4, opening, graph, self._library)
                reasons.setdefault(reason.text, reason)
        return tuple(reasons.values())[:_REASONS]
