"""The function behind `talewright recommend`."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from talewright.corpora.interactions import ITEM, Read
from talewright.errors import StoryError, StoryWarning
from talewright.files.reading import Place, check_typed
from talewright.recommend.baselines import BASELINES
from talewright.recommend.graph import Graph, Numbers, Weights
from talewright.recommend.library import read_library
from talewright.recommend.library.history import find_reader, read_history
from talewright.recommend.library.shelves import Library, Volume
from talewright.recommend.paths import NO_EDGE, Paths, PathSampler
from talewright.recommend.reasons import Reason, reason_of
from talewright.recommend.settings import RankingSettings

COUNT = 10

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


def recommend(
    library: Place,
    liked: Sequence[str] | str = (),
    *,
    history: Place | None = None,
    reader: str | None = None,
    method: str = "default",
    model: Place | None = None,
    count: int = COUNT,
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
    titles = [liked] if isinstance(liked, str) else list(liked)
    titles = [title for title in titles if title.strip()]
    method = ("kprn" if model else "blend") if method == "default" else method
    check_typed(title=titles, reader=[reader])
    _check(method, count, liked=bool(titles), history=bool(history), reader=bool(reader), model=bool(model))
    books, reads = read_library(Path(library)), set[Read]()
    enjoyed = [books.find(title) for title in titles]
    if history:
        reads = read_history(Path(history), books)[1]
    if reader:
        name = find_reader(reader, reads)
        enjoyed += [books.volumes[key] for each, key in reads if each == name]
        reads = {read for read in reads if read[0] != name}
    found = suggestions(books, enjoyed, reads, method, Path(model) if model else None, count)
    if not found:
        message = "No other book shares a fact or a reader with those. Name more books, or add a --history."
        warnings.warn(message, StoryWarning, stacklevel=2)
    return [recommendation for _, recommendation in found]


def suggestions(
    library: Library,
    liked: Collection[Volume],
    reads: Collection[Read] = (),
    method: str = "blend",
    model: Path | None = None,
    count: int = COUNT,
) -> list[tuple[Volume, Recommendation]]:
    """Only a book that some path leads to is suggested, since no other has a reason."""
    graph = Graph(library.volumes, {*reads, *((_YOU, volume.key) for volume in liked)}, library.facts)
    volumes = [library.volumes[key] for _, key in graph.entities[: graph.items]]
    fame = np.array([volume.fame for volume in volumes])
    known = [graph.numbers[ITEM, same.key] for volume in liked for same in library.editions(volume)]
    you, items = graph.reader(_YOU), np.delete(np.arange(graph.items), known)
    sampler = PathSampler(graph, walks=_SETTINGS.walks, fading=_SETTINGS.fading)
    chances = sampler.chances(you, items, np.random.default_rng(0))
    items, scores = items[chances > 0], chances[chances > 0]
    if model:
        items = items[_best(scores, fame[items])[: max(_SHORTLIST, count)]]
        scores, paths = _by_kprn(model, graph, you, items, has_history=bool(reads))
        best = _best(scores, fame[items])[:count]
        owners = best
    else:
        if reads and method != "walk":  # With no history, the blend is the walk.
            scores = BASELINES[method](graph, _SETTINGS)(you, items)
        best = _best(scores, fame[items])[:count]
        paths, owners = (
            sampler.paths(you, items[best], _DRAWS, np.random.default_rng(0)),
            np.arange(len(best)),
        )
    found = []
    for place, owner in zip(best, owners, strict=True):
        volume, score = volumes[items[place]], float(f"{scores[place]:.4g}")
        if reasons := _reasons(paths, owner, graph, library):
            made = Recommendation(
                title=volume.title, author=volume.author or None, score=score, reasons=reasons
            )
            found.append((volume, made))
    return found


def _by_kprn(
    folder: Path, graph: Graph, you: int | None, items: Numbers, *, has_history: bool
) -> tuple[Weights, Paths]:
    from talewright.recommend.kprn import KPRN
    from talewright.runtime.checkpoints import read_checkpoint

    checkpoint = read_checkpoint(folder)
    if not checkpoint or checkpoint.recipe.method != KPRN.name:
        raise StoryError(f"{folder} holds no kprn model. Make one with `talewright train kprn`.")
    reasoner = KPRN.load(folder).on(graph, _SETTINGS.walks, _SHORTLIST_DRAWS)
    if not has_history:
        message = "A model does not hold the history that it learnt from. It does better with --history too."
        warnings.warn(message, StoryWarning, stacklevel=2)
    logits, paths = reasoner.explain(you, items)
    return 1 / (1 + np.exp(-logits)), paths


def _best(scores: Weights, fame: Weights) -> Numbers:
    """Scores that differ only by the order of their sums are ties."""
    return np.lexsort((-fame, -scores.astype(np.float32)))


def _reasons(paths: Paths, owner: int, graph: Graph, library: Library) -> tuple[Reason, ...]:
    edges, weights = paths.edges[paths.owners == owner], paths.weights[paths.owners == owner]
    shares = weights / (weights.sum() or 1)
    reasons: dict[str, Reason] = {}
    for row in np.argsort(-shares, kind="stable")[: 2 * _REASONS]:
        if not reasons or shares[row] >= _LEAST_WEIGHT:
            steps = edges[row][edges[row] != NO_EDGE].tolist()
            reason = reason_of(steps, np.floor(shares[row] * 1e4) / 1e4, graph, library)
            reasons.setdefault(reason.text, reason)
    return tuple(reasons.values())[:_REASONS]


def _check(method: str, count: int, *, liked: bool, history: bool, reader: bool, model: bool) -> None:
    if method not in (methods := (*BASELINES, "kprn")):
        raise StoryError(f'There is no method "{method}" to recommend by. Choose from: {", ".join(methods)}.')
    if not 1 <= count <= 1000:
        raise StoryError(f"Cannot suggest {count} books. Give --count from 1 to 1000.")
    if not (liked or reader):
        raise StoryError("There is nothing to go on. Give --liked TITLE, or --reader NAME with --history.")
    if not history and (reader or method in ("ease", "mf", "popular")):
        raise StoryError(f"{'--reader' if reader else method} needs to know who read what. Give --history.")
    if method == "kprn" and not model:
        raise StoryError("kprn has to be trained. Run `talewright train kprn`, and give --model DIR.")
    if model and method != "kprn":
        raise StoryError(f"{method} has no trained model. Leave --model or --method out.")
