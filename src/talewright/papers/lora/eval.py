"""The perplexity job: how well a writer expects the words of stories that it has not seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import torch

from talewright.papers.lora.config import (
    _JOB,
    LEARNERS,
    PASSAGE_TOKENS,
    TuningSettings,
)
from talewright.papers.lora.data import StoryExample, read_stories, split_passages
from talewright.papers.lora.inference import load_writer
from talewright.papers.lora.train import StoryLoss
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores, perplexity_scores
from talewright.research.splits import is_held_out
from talewright.runtime.adapters import read_adapter
from talewright.runtime.extras import require_models
from talewright.runtime.hardware import best_device
from talewright.runtime.model_files import DEFAULT_WRITER, is_adapter
from talewright.runtime.progress import progress

if TYPE_CHECKING:
    pass


@torch.inference_mode()
def score(stories: Sequence[StoryExample], trial: EvalRequest) -> Scores:
    if trial.split == "held-out":
        stories = [story for story in stories if is_held_out(story.name, TuningSettings().held_out)]
    unseen = [story for story in stories if not story.fingerprints & trial.trained_on]
    chosen = unseen[: trial.limit]
    model = load_writer(trial.method, trial.model or DEFAULT_WRITER).to(best_device())
    loss = StoryLoss(model)
    # Versions of one book are not independent, so the interval takes them together.
    surprise: dict[str, float] = defaultdict(float)
    tokens: dict[str, float] = defaultdict(float)
    with progress("Scoring", len(chosen)) as advance:
        for story in chosen:
            for portion in loss.micro_batches(list(split_passages(model, story, PASSAGE_TOKENS))):
                surprise[story.name] += float(loss(portion))
                tokens[story.name] += sum(map(loss.num_terms, portion))
            advance(1)
    scores = perplexity_scores(
        len(chosen), {"perplexity": [(surprise[name], tokens[name]) for name in tokens]}
    )
    return replace(scores, left_out=len(stories) - len(unseen))


def _score_job(trial: EvalRequest) -> Scores:
    stories = read_stories(trial.require_data("a folder of stories"))
    require_models("Scoring a writer")

    return score(stories, trial)


def _method_of(model: str) -> str | None:

    return read_adapter(model).kind if is_adapter(model) else None


JOBS = [
    Job(
        _JOB,
        ("plain", *(each.name for each in LEARNERS)),
        _score_job,
        ("held-out", "all"),
        takes_model=("plain",),
        infer_method=_method_of,
    )
]
