"""The illustrate job. Pictures are scored against labels, or else against other pictures."""

from talewright.drawing.illustrators import ILLUSTRATE, METHODS, RULES
from talewright.papers import aesop
from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.illustrate.storybooks import SPLITS, holds_labelled_books
from talewright.research.metrics.scores import Scores

LEARNERS = aesop.LEARNERS


def _score(request: EvalRequest) -> Scores:
    from talewright.papers.aesop.evaluation import score_pictures
    from talewright.research.jobs.illustrate.labelled import score_labelled

    asks_for_labels = request.split in SPLITS or (request.split is None and request.method == RULES)
    if asks_for_labels and request.data and holds_labelled_books(request.data):
        return score_labelled(request)
    return score_pictures(request)


JOBS = [Job(ILLUSTRATE, (*METHODS, aesop.LOOKUP), _score, (*SPLITS, "held-out", "all"))]
