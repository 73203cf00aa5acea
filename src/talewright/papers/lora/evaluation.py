"""The perplexity job: how well a writer expects the words of stories that it has not seen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import torch

from talewright.errors import StoryError
from talewright.papers.lora.objective import StoryLoss, passages
from talewright.papers.lora.settings import PASSAGE_TOKENS, TuningSettings
from talewright.papers.lora.stories import Sample
from talewright.papers.lora.tuned import load_tuned
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Scores, perplexity_scores
from talewright.research.splits import is_held_out
from talewright.runtime.adapters.saved import read_adapter
from talewright.runtime.engines import DEFAULT_WRITER, checkpoint_folder, is_adapter
from talewright.runtime.language_model import LanguageModel
from talewright.runtime.pretrained import best_device
from talewright.runtime.progress import progress


def load_writer(method: str, place: str) -> LanguageModel:
    """Return a model as it is for the method "plain", and otherwise with the adapter saved in `place`."""
    if method == "plain" and not is_adapter(place):
        return load_tuned(checkpoint_folder(place), place, None, torch.float32)
    adapter = read_adapter(place)
    if adapter.kind != method:
        raise StoryError(
            f"{place} was trained by {adapter.kind}, not {method}. Give --method {adapter.kind}."
        )
    base = adapter.writer(DEFAULT_WRITER)
    return load_tuned(
        adapter.folder if method == "full" else checkpoint_folder(base), base, adapter, torch.float32
    )


@torch.inference_mode()
def score(stories: Sequence[Sample], trial: EvalRequest) -> Scores:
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
            for portion in loss.micro_batches(list(passages(model, story, PASSAGE_TOKENS))):
                surprise[story.name] += float(loss(portion))
                tokens[story.name] += sum(map(loss.num_terms, portion))
            advance(1)
    scores = perplexity_scores(
        len(chosen), {"perplexity": [(surprise[name], tokens[name]) for name in tokens]}
    )
    return replace(scores, left_out=len(stories) - len(unseen))
