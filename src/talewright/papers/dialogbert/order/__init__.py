"""The order job: put a story's shuffled sentences back, by DORN, by a language model or by chance."""

import random
from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from pathlib import Path
from typing import ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from talewright.research.datasets.stories import Sentences, read_stories, story_key, story_sentences
from talewright.research.job import EvalRequest, Job
from talewright.research.layers.config import Shape
from talewright.research.metrics.ranking import order_ratios, seeded_permutation
from talewright.research.metrics.scores import Scores, ratio_scores
from talewright.research.training.learners import NetworkLearner, Settings
from talewright.runtime.engines import open_scorer
from talewright.runtime.engines.scoring import Scorer
from talewright.runtime.model_files import DEFAULT_WRITER

LONGEST = 7
"""A longer story is scored on its first sentences."""


class DornSettings(Settings, Shape, frozen=True):
    PAPER: ClassVar[Mapping[str, object]] = {
        "width": 256,
        "layers": 6,
        "dropout": 0.1,
        "learning_rate": 5e-5,
        "batch_size": 32,
        "epochs": 50,
    }

    words: PositiveInt = 4000
    learning_rate: PositiveFloat = 1e-3
    batch_size: PositiveInt = 64
    epochs: PositiveInt = 4
    warmup_steps: NonNegativeInt = 50
    weight_decay: NonNegativeFloat = 0.1
    validate_every: PositiveInt = 500


def likeliest_order(sentences: Sentences, scorer: Scorer) -> list[float]:
    """Rank by the order that is likeliest if each sentence depends only on the one before it."""
    numbers = range(len(sentences))
    steps: list[tuple[int | None, int]] = [*((None, number) for number in numbers), *permutations(numbers, 2)]
    questions = [
        ("", sentences[after]) if before is None else (sentences[before], f" {sentences[after]}")
        for before, after in steps
    ]
    nats = {step: each.nats for step, each in zip(steps, scorer.nll(questions), strict=True)}
    best = min(
        permutations(numbers),
        key=lambda order: nats[None, order[0]] + sum(map(nats.__getitem__, pairwise(order))),
    )
    return [-best.index(number) for number in numbers]


def _ranks(stories: Sequence[Sentences], trial: EvalRequest) -> list[list[float]]:
    """Return a score for each sentence, highest for the first."""
    if trial.method == "chance":
        chance = random.Random(0)
        return [[chance.random() for _ in story] for story in stories]
    if trial.method == "lm":
        with open_scorer(trial.model or DEFAULT_WRITER) as scorer:
            return [likeliest_order(story, scorer) for story in stories]
    return list(LEARNERS[0].load(Path(str(trial.model))).ranks(stories))


def _score(trial: EvalRequest) -> Scores:
    chosen, left_out = trial.select(read_stories(trial.require_data("a corpus of stories")), story_key)
    stories = [story_sentences(story)[:LONGEST] for story in chosen]
    places = list(map(seeded_permutation, stories))
    shuffled = [tuple(story[place] for place in each) for story, each in zip(stories, places, strict=True)]
    ratios = order_ratios(places, _ranks(shuffled, trial)) if stories else {}
    return ratio_scores(len(stories), ratios, left_out)


LEARNERS = [NetworkLearner("dorn", "order", DornSettings, f"{__name__}.dorn")]
JOBS = [Job("order", ("lm", "dorn", "chance"), _score, ("held-out", "all"), takes_model=("lm",))]
