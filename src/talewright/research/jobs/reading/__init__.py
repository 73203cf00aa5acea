"""Reading's jobs. Half of any data set, by a hash of each document's name, was never looked at."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.reading import characters, triggers, triples
from talewright.research.jobs.reading.halves import HALVES
from talewright.research.metrics.scores import MatchCounts, Scores, accuracy_scores, f1_scores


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
    _job("triggers", triggers.METHODS, triggers.tally),
    _job("cast", characters.CAST_METHODS, characters.tally_cast),
    _job("speakers", characters.SPEAKER_METHODS, characters.tally_speakers, accuracy_scores),
]
