"""The jobs that score reading: `triples` on a treebank, and `triggers`, `cast` and `speakers` on LitBank."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.reading import novels, triples
from talewright.research.metrics.scores import MatchCounts, Scores, accuracy_scores, f1_scores
from talewright.research.splits import HALVES


def _job(
    name: str,
    methods: Iterable[str],
    count_matches: Callable[[EvalRequest], Iterable[MatchCounts]],
    summarise: Callable[[Sequence[MatchCounts]], Scores] = f1_scores,
    splits: tuple[str, ...] = (),
) -> Job:
    return Job(
        name,
        tuple(methods),
        lambda request: summarise(list(islice(count_matches(request), request.limit))),
        HALVES + splits,
    )


JOBS = [
    _job("triples", triples.METHODS, triples.count_triples, splits=triples.TREEBANK_SPLITS),
    _job("triggers", novels.TRIGGER_METHODS, novels.count_triggers),
    _job("cast", novels.CAST_METHODS, novels.count_cast),
    _job("speakers", novels.SPEAKER_METHODS, novels.count_speakers, accuracy_scores),
]
