"""The books that paths lead to from those that were liked, ranked, each with its reasons."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from talewright.errors import StoryError, warn
from talewright.files.reading import StrPath, check_typed
from talewright.papers.kprn import KPRN
from talewright.papers.kprn.config import RankingSettings
from talewright.recommending.graph import ITEM, FloatArray, Graph, IntArray, Read
from talewright.recommending.library import Library, Volume
from talewright.recommending.loading import History, read_history, read_library
from talewright.recommending.paths import NO_EDGE, Paths, PathSampler
from talewright.recommending.rankers import RANKERS, mf_multiplier
from talewright.recommending.reasons import Reason, explain_path, reader_label
from talewright.runtime.checkpoints import require_checkpoint
from talewright.story.phrases import join_with_and

YOU_LIKED = "You liked"

_YOU = ""
"""The one who asks, as a reader. No history can hold this name."""
_SHORTLIST, _SHORTLIST_DRAWS = 300, 200
_REASON_DRAWS = 2_000
_MAX_REASONS, _MIN_REASON_WEIGHT = 3, 0.02
_CONFIG = RankingSettings()


class Recommendation(BaseModel, frozen=True):
    title: str
    author: str | None
    score: float
    """Higher is better. It compares the books of one answer."""
    reasons: tuple[Reason, ...]
    """The weightiest first. There is at least one."""


class Recommender:
    """Only a book that some path leads to is suggested, since no other has a reason."""

    def __init__(
        self,
        library: Library,
        liked: Mapping[str, str],
        reads: Collection[Read] = (),
        *,
        fallback: bool = False,
    ) -> None:
        """`liked` has each book's key, and the words with which a reason brings it up."""
        self._library, self._liked, self._has_history = library, liked, bool(reads)
        facts = library.fallback_facts() if fallback else library.facts
        self._graph = Graph(library.volumes, {*reads, *((_YOU, key) for key in liked)}, facts)
        self._you = self._graph.reader(_YOU)
        self._sampler = PathSampler(self._graph, walks=_CONFIG.walks, fading=_CONFIG.fading)
        self._volumes = [library.volumes[key] for _, key in self._graph.entities[: self._graph.items]]
        self._ratings_counts = np.array([volume.ratings_count for volume in self._volumes])

    def suggest(
        self,
        count: int,
        method: str = "blend",
        model: Path | None = None,
        disliked_keys: Collection[str] = (),
    ) -> list[tuple[Volume, Recommendation]]:
        graph, library = self._graph, self._library
        known = (
            same for key in (*self._liked, *disliked_keys) for same in library.editions(library.volumes[key])
        )
        items = np.delete(np.arange(graph.items), [graph.ids[ITEM, volume.key] for volume in known])
        chances = self._sampler.reach_probs(self._you, items, np.random.default_rng(0))
        items, scores = items[chances > 0], chances[chances > 0]
        if model:
            items = items[self._best(items, scores, max(_SHORTLIST, count))]
            scores, paths = self._by_kprn(model, items)
            best = owners = self._best(items, scores, count)
        else:
            if self._has_history and method == "blend":  # With no history, the blend is the walk.
                scores = scores * mf_multiplier(graph, _CONFIG)(self._you, items)
            elif self._has_history and method != "walk":
                scores = RANKERS[method](graph, _CONFIG)(self._you, items)
            best = self._best(items, scores, count)
            paths = self._sampler.paths(self._you, items[best], _REASON_DRAWS, np.random.default_rng(0))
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

    def _by_kprn(self, folder: Path, items: IntArray) -> tuple[FloatArray, Paths]:
        refusal = f"{folder} holds no kprn model. Make one with `talewright train kprn`."
        require_checkpoint(folder, [KPRN.job], refusal)
        model = KPRN.load(folder)
        reasoner = model.on(self._graph, _CONFIG.walks, _SHORTLIST_DRAWS)
        if new := sorted(set(self._graph.relation_names) - set(model.config.relations)):
            warn(
                f"The model has learnt nothing about {join_with_and(new)}. Train it again with this --library."
            )
        if not self._has_history:
            warn("A model does not hold the history that it learnt from. It does better with --history.")
        logits, paths = reasoner.explain(self._you, items)
        return 1 / (1 + np.exp(-logits)), paths

    def _best(self, items: IntArray, scores: FloatArray, count: int) -> IntArray:
        """Return the places of the best, one for each work."""
        best: list[int] = []
        seen: set[Volume] = set()
        # In float32, scores that differ only by the order of their sums are ties.
        for place in np.lexsort((-self._ratings_counts[items], -scores.astype(np.float32))):
            if len(best) == count:
                break
            if (volume := self._volumes[items[place]]) not in seen:
                best.append(place)
                seen.update(self._library.editions(volume))
        return np.array(best, np.int64)

    def _reasons(self, paths: Paths, owner: int) -> tuple[Reason, ...]:
        graph = self._graph
        edges, weights = paths.edges[paths.item_index == owner], paths.weights[paths.item_index == owner]
        shares = weights / (weights.sum() or 1)
        reasons: dict[str, Reason] = {}
        for row in np.argsort(-shares, kind="stable")[: 2 * _MAX_REASONS]:
            if not reasons or shares[row] >= _MIN_REASON_WEIGHT:
                steps = edges[row][edges[row] != NO_EDGE].tolist()
                opening = self._liked[graph.entities[graph.targets[steps[0]]][1]]
                reason = explain_path(
                    steps, math.floor(shares[row] * 1e4) / 1e4, opening, graph, self._library
                )
                reasons.setdefault(reason.text, reason)
        return tuple(reasons.values())[:_MAX_REASONS]


# MERGED The function behind `talewright recommend`.

_MAX_COUNT = 1_000
_REMEDY = "Name more books, or add a --history, or columns such as Author, Series, Tags and Themes."


def recommend(
    library: StrPath,
    liked: Sequence[str] | str = (),
    *,
    history: StrPath | None = None,
    reader: str | None = None,
    method: str = "default",
    model: StrPath | None = None,
    count: int = 10,
) -> list[Recommendation]:
    """Suggest what to read next, the best first, each with its reasons.

    Args:
        library: A folder of stories, or a catalogue table.
        liked: Titles in the library.
        history: A table of who read what.
        reader: One of the history's readers, whose books count as liked.
        method: blend, walk, kprn, ease, mf or popular. The default is kprn with a model, and else blend.
        model: A folder that `train kprn` made.
    """
    titles = [title for title in ([liked] if isinstance(liked, str) else liked) if title.strip()]
    method = ("kprn" if model else "blend") if method == "default" else method
    check_typed(title=titles, reader=[reader])
    _check_options(
        method, count, liked=bool(titles), history=bool(history), reader=bool(reader), model=bool(model)
    )
    books = read_library(Path(library))
    enjoyed = {books.find(title).key: YOU_LIKED for title in titles}
    lent = read_history(Path(history), books)[1] if history else History()
    name = lent.reader(reader) if reader else None
    enjoyed = {key: f"{reader_label(each)} read" for each, key in lent.reads if each == name} | enjoyed
    disliked_keys = [key for each, key in lent.disliked if each == name]
    others = [read for read in lent.reads if read[0] != name]
    found = Recommender(books, enjoyed, others).suggest(
        count, method, Path(model) if model else None, disliked_keys
    )
    if not found:
        found = Recommender(books, enjoyed, fallback=True).suggest(count, disliked_keys=disliked_keys)
        shared = "These share only a decade or a publisher" if found else "No other book shares anything"
        warn(f"{shared} with what was liked. {_REMEDY}")
    return [book for _, book in found]


def _check_options(method: str, count: int, *, liked: bool, history: bool, reader: bool, model: bool) -> None:
    if method not in (methods := (*RANKERS, "kprn")):
        raise StoryError(f'There is no method "{method}" to recommend by. Choose from: {", ".join(methods)}.')
    if not 1 <= count <= _MAX_COUNT:
        raise StoryError(f"Cannot suggest {count} books. Give --count from 1 to {_MAX_COUNT}.")
    if not (liked or reader):
        raise StoryError("There is nothing to go on. Give --liked TITLE, or --reader NAME with --history.")
    if not history and (reader or method in ("ease", "mf", "popular")):
        raise StoryError(f"{'--reader' if reader else method} needs to know who read what. Give --history.")
    if method == "kprn" and not model:
        raise StoryError("kprn has to be trained. Run `talewright train kprn`, and give --model DIR.")
    if model and method != "kprn":
        raise StoryError(f"{method} has no trained model. Leave --model or --method out.")
