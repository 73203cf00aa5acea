"""Writing a page from its picture and the pages around it: the methods, and the job that scores them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import PositiveInt

from talewright.papers.aesop import INFILL_TEXT
from talewright.papers.lora.config import LoraSettings
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores
from talewright.research.training.learners import Learner

if TYPE_CHECKING:
    from talewright.papers.aesop.infill.unimodal import Infiller
    from talewright.research.training.run import Run


class InfillSettings(LoraSettings, frozen=True):
    PAPER = {"writer": "openai-community/gpt2", "batch_size": 16, "epochs": 5, "rank": 32, "alpha": 64}  # noqa: RUF012

    writer: str = "distilbert/distilgpt2"
    batch_size: PositiveInt = 4
    epochs: PositiveInt = 1
    validate_every: PositiveInt = 500


@dataclass(frozen=True)
class InfillTuner(Learner["Infiller", InfillSettings]):
    def fit(self, data: Path, settings: InfillSettings, run: "Run") -> "Infiller":
        from talewright.papers.aesop.infill.unimodal import fit

        return fit(data, settings, run)

    def save(self, model: "Infiller", folder: Path) -> None:
        model.save(folder)

    def load(self, folder: Path) -> "Infiller":
        from talewright.runtime.extras import require_models

        require_models(f"The method {self.name}")
        from talewright.papers.aesop.infill.unimodal import Infiller

        return Infiller.load(folder)


def _score(trial: EvalRequest) -> Scores:
    from talewright.papers.aesop.infill.evaluation import score_texts

    return score_texts(trial)


LEARNERS = [InfillTuner("unimodal", INFILL_TEXT, InfillSettings)]
JOBS = [
    Job(
        INFILL_TEXT,
        ("lm", "aesop", "unimodal", "one-to-one", "pixel", "repeat", "original"),
        _score,
        ("test", "held-out", "all"),
        takes_model=("lm",),
    )
]
