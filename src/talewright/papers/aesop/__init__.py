"""AESOP (Ravi et al., ICCV 2021): learning a page's picture from the story, and its text from the picture."""

from typing import Any

from talewright.drawing.illustrators import ILLUSTRATE
from talewright.papers.aesop.settings import AesopSettings
from talewright.research.training.learners import Learner, NetworkLearner

__all__ = ["ILLUSTRATE", "INFILL_TEXT", "LEARNERS", "LOOKUP", "learner_of"]

INFILL_TEXT = "infill-text"
LOOKUP = "lookup"
"""A baseline that is only scored, since it places nothing."""

_HOME = f"{__name__}.model"

LEARNERS: list[Learner[Any, Any]] = [
    *(
        NetworkLearner(name, ILLUSTRATE, AesopSettings, _HOME)
        for name in ("aesop", "unimodal", "one-to-one", "pixel")
    ),
    *(NetworkLearner(name, INFILL_TEXT, AesopSettings, _HOME) for name in ("aesop", "one-to-one", "pixel")),
]


def learner_of(job: str, method: str) -> Learner[Any, Any]:
    return next(each for each in LEARNERS if (each.job, each.name) == (job, method))
