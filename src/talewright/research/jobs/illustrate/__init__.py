"""The illustrate job. Pictures are scored against labels, or else against other pictures."""

from talewright import registry
from talewright.drawing.illustrators import ILLUSTRATE, METHODS, RULES
from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.illustrate.storybooks import SPLITS, holds_labelled_books
from talewright.research.metrics.scores import Scores

LOOKUP = "lookup"
"""A baseline that lists a page's objects without placing them, so it can be scored but not drawn."""


def _score(request: EvalRequest) -> Scores:
    from talewright.research.jobs.illustrate.label_scores import score_labelled

    asks_for_labels = request.split in SPLITS or (request.split is None and request.method == RULES)
    if asks_for_labels and request.data and holds_labelled_books(request.data):
        return score_labelled(request)
    scores: Scores = registry.load(ILLUSTRATE, "aesop").score_pictures(request)
    return scores


JOBS = [Job(ILLUSTRATE, (*METHODS, LOOKUP), _score, (*SPLITS, "held-out", "all"))]
