"""Teaching the writer a voice by LoRA, prefix, prompt or full tuning, and the job that scores them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.papers.lora.settings import (
    FullSettings,
    LoraSettings,
    PrefixSettings,
    PromptSettings,
    TuningSettings,
)
from talewright.papers.lora.stories import read_stories, split_stories
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores
from talewright.research.training.learners import Learner
from talewright.runtime.engines import is_adapter
from talewright.runtime.extras import require_models

if TYPE_CHECKING:
    from talewright.research.training.run import Run
    from talewright.runtime.language_model import LanguageModel

_JOB = "perplexity"


@dataclass(frozen=True)
class Tuner(Learner["LanguageModel", TuningSettings]):
    def fit(self, data: Path, settings: TuningSettings, run: "Run") -> "LanguageModel":
        training, validation = split_stories(read_stories(data), settings.held_out, data)
        from talewright.papers.lora.fitting import fit

        return fit(training, validation, settings, run)

    def save(self, model: "LanguageModel", folder: Path) -> None:
        from talewright.papers.lora.tuned import save_tuned

        save_tuned(model, folder)

    def load(self, folder: Path) -> "LanguageModel":
        from talewright.papers.lora.evaluation import load_writer

        return load_writer(self.name, str(folder))


def _score(trial: EvalRequest) -> Scores:
    stories = read_stories(trial.require_data("a folder of stories"))
    require_models("Scoring a writer")
    from talewright.papers.lora.evaluation import score

    return score(stories, trial)


def _method_of(model: str) -> str | None:
    from talewright.runtime.adapters.saved import read_adapter

    return read_adapter(model).kind if is_adapter(model) else None


LEARNERS = [
    Tuner("lora", _JOB, LoraSettings),
    Tuner("prefix", _JOB, PrefixSettings),
    Tuner("prompt", _JOB, PromptSettings),
    Tuner("full", _JOB, FullSettings),
]
JOBS = [
    Job(
        _JOB,
        ("plain", *(each.name for each in LEARNERS)),
        _score,
        ("held-out", "all"),
        takes_model=("plain",),
        infer_method=_method_of,
    )
]
