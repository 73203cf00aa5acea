"""Reading's jobs. Half of any data set, by a hash of each document's name, was never looked at."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.reading import novels, triples
from talewright.research.metrics.scores import MatchCounts, Scores, accuracy_scores, f1_scores
from talewright.research.splits import HALVES


def _job(
    name: str,
    methods: Iterable[str],
    tally: Callable[[EvalRequest], Iterable[MatchCounts]],
    summarise: Callable[[Sequence[MatchCounts]], Scores] = f1_scores,
    parts: tuple[str, ...] = (),
) -> Job:
    return Job(
        name,
        tuple(methods),
        lambda request: summarise(list(islice(tally(request), request.limit))),
        HALVES + parts,
    )


JOBS = [
    _job("triples", triples.METHODS, triples.tally, parts=triples.TREEBANK_SPLITS),
    _job("triggers", novels.TRIGGER_METHODS, novels.tally_triggers),
    _job("cast", novels.CAST_METHODS, novels.tally_cast),
    _job("speakers", novels.SPEAKER_METHODS, novels.tally_speakers, accuracy_scores),
]
