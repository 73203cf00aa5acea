"""Training Frozen and its baselines on captions."""

from pathlib import Path
from typing import Literal

from talewright.papers.frozen.model import Config, Frozen, Lesson
from talewright.papers.frozen.settings import FrozenSettings
from talewright.research.datasets.captions import read_captions
from talewright.research.datasets.picture_sets import train_examples
from talewright.research.splits import split_for_training
from talewright.research.training.loop import train_loop
from talewright.research.training.run import Run
from talewright.runtime.model_files import canonical_name
from talewright.story.fingerprints import fingerprint
from talewright.vision.pictures import drop_unreadable

__all__ = ["Config", "build", "fit"]

_MOST_FOR_VALIDATION, _CAPTIONS_TO_VALIDATE = 100, 2
_LANGUAGE: dict[str, Literal["tuned", "new"]] = {"lm-tuned": "tuned", "from-scratch": "new"}

build = Frozen


def fit(data: Path, settings: FrozenSettings, run: Run) -> Frozen:
    examples, held_out = train_examples(read_captions(data), settings.held_out)
    training, validation = split_for_training(
        drop_unreadable(examples, lambda each: each.picture),
        lambda each: each.picture.name,
        held_out,
        _MOST_FOR_VALIDATION,
    )
    used = training + validation
    content = repr([(each.picture.name, each.captions) for each in used])
    run.register_data(len(training), (fingerprint(each.picture.name) for each in used), content)
    config = Config(
        writer=canonical_name(settings.writer),
        encoder=canonical_name(settings.encoder),
        side=settings.side,
        tokens=settings.tokens,
        dropout=settings.dropout,
        blind=run.recipe.method == "blind",
        language=_LANGUAGE.get(run.recipe.method, "frozen"),
    )
    with run.downloading():
        model = Frozen(config)
    with run.accelerator.local_main_process_first():
        model.eye.study([each.picture for each in used])
    lessons, checks = (
        [Lesson(each.picture, caption) for each in part for caption in each.captions[:most]]
        for part, most in ((training, None), (validation, _CAPTIONS_TO_VALIDATE))
    )
    train_loop(run, "captions", model, lessons, checks, settings, on_best=run.checkpointer(model))
    return model
