"""The illustrate job. Pictures are scored against labels, or else against other pictures."""

from talewright.draw import aesop
from talewright.draw.evaluation.storybooks import SPLITS, holds_labelled_books
from talewright.draw.illustrators import ILLUSTRATE, METHODS, RULES
from talewright.metrics.scores import Scores
from talewright.metrics.trials import Job, Trial

LEARNERS = aesop.LEARNERS


def _score(trial: Trial) -> Scores:
    from talewright.draw.aesop.evaluation import score_pictures
    from talewright.draw.evaluation.labelled import score_labelled

    asks_for_labels = trial.split in SPLITS or (trial.split is None and trial.method == RULES)
    if asks_for_labels and trial.data and holds_labelled_books(trial.data):
        return score_labelled(trial)
    return score_pictures(trial)


JOBS = [Job(ILLUSTRATE, (*METHODS, aesop.LOOKUP), _score, (*SPLITS, "held-out", "all"))]
