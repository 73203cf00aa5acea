"""The `perplexity` job on unseen stories, and the four trainable methods that it scores."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from talewright.papers.lora import config
from talewright.papers.lora.config import TuningSettings
from talewright.papers.lora.data import read_stories, split_passages, split_stories
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores, perplexity_scores
from talewright.research.splits import is_held_out
from talewright.research.training.learners import Learner
from talewright.runtime.extras import require_models
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import DEFAULT_WRITER, is_adapter
from talewright.runtime.progress import track

if TYPE_CHECKING:
    from talewright.research.training.run import Run
    from talewright.runtime.language_model import LanguageModel

_JOB = "perplexity"


@dataclass(frozen=True)
class TuningLearner(Learner["LanguageModel", TuningSettings]):
    def fit(self, data: Path, settings: TuningSettings, run: "Run") -> "LanguageModel":
        training, validation = split_stories(read_stories(data, settings.request), settings.held_out, data)
        from talewright.papers.lora.train import fit

        return fit(training, validation, settings, run)

    def save(self, model: "LanguageModel", folder: Path) -> None:
        from talewright.papers.lora.inference import save_tuned

        save_tuned(model, folder)

    def load(self, folder: Path) -> "LanguageModel":
        from talewright.papers.lora.inference import load_writer

        return load_writer(self.name, str(folder))


def evaluate(request: EvalRequest) -> Scores:
    """Return the perplexity of the stories' tokens given their prompts, leaving out those trained on.

    The prompt is always `draft`'s, since an outline gives some of the story away.
    """
    stories = read_stories(request.require_data("a folder of stories"))
    require_models("Scoring a writer")
    import torch

    from talewright.papers.lora.inference import load_writer
    from talewright.papers.lora.train import StoryLoss

    if request.split == "held-out":
        stories = [story for story in stories if is_held_out(story.name, TuningSettings().held_out)]
    unseen = [story for story in stories if not story.fingerprints & request.trained_on]
    chosen = unseen[: request.limit]
    # Versions of one book are not independent, so the confidence interval counts them as one example.
    nll, tokens = defaultdict[str, float](float), defaultdict[str, float](float)
    with torch.inference_mode():
        model = load_writer(request.method, request.model or DEFAULT_WRITER).to(best_device())
        loss = StoryLoss(model)
        for story in track("Scoring", chosen):
            for batch in loss.micro_batches(list(split_passages(model, story, config.PASSAGE_TOKENS))):
                nll[story.name] += float(loss(batch))
                tokens[story.name] += sum(map(loss.num_terms, batch))
    scores = perplexity_scores(len(chosen), {"perplexity": [(nll[name], tokens[name]) for name in tokens]})
    return replace(scores, left_out=len(stories) - len(unseen))


def _infer_method(model: str) -> str | None:
    from talewright.runtime.adapters import read_adapter

    return read_adapter(model).kind if is_adapter(model) else None


LEARNERS = [
    TuningLearner("lora", _JOB, config.LoraSettings),
    TuningLearner("prefix", _JOB, config.PrefixSettings),
    TuningLearner("prompt", _JOB, config.PromptSettings),
    TuningLearner("full", _JOB, config.FullSettings),
]
_METHODS = ("plain", *(each.name for each in LEARNERS))
JOBS = [
    Job(_JOB, _METHODS, evaluate, ("held-out", "all"), takes_model=("plain",), infer_method=_infer_method)
]
