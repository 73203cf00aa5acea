"""The four tasks, as `train` and `eval` know them."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from talewright.papers.relation_network import config as settings
from talewright.papers.relation_network.data import babi as babi_data
from talewright.papers.relation_network.data import sort_of_clevr
from talewright.papers.relation_network.data.babi import read_babi
from talewright.papers.relation_network.data.clevr import read_clevr
from talewright.papers.relation_network.data.clevr_questions import generate_questions, published_questions
from talewright.papers.relation_network.data.physics import BALLS, FIRST, SECOND, simulate
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores, sum_by_document
from talewright.research.training.learners import NetworkLearner

_PASS_MARK = 0.95
_TEST_SCENES, _TEST_QUESTIONS = 1000, 10_000
_SPLITS = ("test", "validation")


def _learners(
    job: str, home: str, methods: dict[str, Any], *, generates_data: bool = False
) -> list[NetworkLearner[Any]]:
    return [
        NetworkLearner(name, job, chosen, f"{__package__}.{home}", generates_data=generates_data)
        for name, chosen in methods.items()
    ]


LEARNERS = [
    *_learners("babi", "babi", dict.fromkeys(("rn", "mlp"), settings.BabiSettings)),
    *_learners(
        "sort-of-clevr",
        "sort_of_clevr.model",
        dict.fromkeys(("rn", "mlp"), settings.SortOfClevrSettings)
        | dict.fromkeys(("rn-states", "mlp-states"), settings.SortOfClevrStatesSettings),
        generates_data=True,
    ),
    *_learners(
        "clevr",
        "clevr.model",
        dict.fromkeys(("rn", "mlp", "question-only"), settings.ClevrSettings)
        | {"rn-pixels": settings.ClevrPixelsSettings},
    ),
    *_learners(
        "physics",
        "physics.model",
        dict.fromkeys(("rn", "mlp"), settings.PhysicsSettings),
        generates_data=True,
    ),
]


def open_network(job: str, method: str, folder: Path) -> Any:
    return next(each for each in LEARNERS if (each.job, each.name) == (job, method)).load(folder)


def _network(trial: EvalRequest) -> Any:
    return open_network(trial.job, trial.method, Path(str(trial.model)))


def _unseen_chance(trial: EvalRequest) -> np.random.Generator:
    """Return a stream of numbers that no --seed of `train` gives."""
    return np.random.default_rng(2**32 + _SPLITS.index(trial.split or "test"))


def _accuracies(marks: Iterable[tuple[object, Sequence[str], bool]]) -> dict[str, list[Ratio]]:
    """Each question has its document, the metrics that it counts for, and whether it was answered right."""
    each = ((name, document, (right, 1)) for document, names, right in marks for name in ("accuracy", *names))
    return dict(sorted(sum_by_document(each).items()))


def _answers(network: Any, questions: Sequence[Any]) -> list[str]:
    return (
        [network.config.answers[best] for best in network.predict(questions).argmax(1)] if questions else []
    )


def _score_sort(trial: EvalRequest) -> Scores:
    count, network = trial.limit or _TEST_SCENES, _network(trial)
    network.scenes = scenes = sort_of_clevr.generate(count, _unseen_chance(trial))
    right = network.predict(range(count)).argmax(1).numpy().reshape(count, -1) == scenes.answers
    groups = [
        ("relational" if kind in sort_of_clevr.RELATIONAL else "non_relational", kind)
        for kind in sort_of_clevr.KINDS
    ]
    marks = ((place[0], groups[kind], bool(right[place])) for place, kind in np.ndenumerate(scenes.kinds))
    return ratio_scores(right.size, _accuracies(marks))


def _score_babi(trial: EvalRequest) -> Scores:
    parts = read_babi(trial.require_data("the folder of bAbI's tasks"))
    splits = {part.split for part in parts}
    split = trial.split or next((each for each in ("test", "valid") if each in splits), None)
    found = [
        each for part in parts if split in (None, part.split) for each in babi_data.with_split_keys(part)
    ]
    # The tasks take turns, so that --limit leaves none out.
    turns = sorted(enumerate(found), key=lambda each: (each[0] % 1000, each[0]))
    chosen, left_out = trial.select([each for _, each in turns], lambda each: each[0])
    questions = [question for _, question in chosen]
    marks = [
        (each.story[:2], [f"task_{each.task:02}"], answer == each.answer)
        for each, answer in zip(questions, _answers(_network(trial), questions), strict=True)
    ]
    scores = ratio_scores(len(questions), _accuracies(marks))
    tasks = [value for name, value in scores.metrics.items() if name != "accuracy"]
    summary = {
        "tasks_passed": sum(value >= _PASS_MARK for value in tasks),
        "past_window": sum(len(each.story) > babi_data.WINDOW for each in questions) / max(len(questions), 1),
    }
    return replace(scores, metrics={**scores.metrics, **summary}, left_out=left_out)


def _score_clevr(trial: EvalRequest) -> Scores:
    clevr, network = read_clevr(trial.require_data("CLEVR's folder")), _network(trial)
    found = [scene for scene in clevr.scenes if not scene.split.startswith("train")]
    if trial.method == "rn-pixels":
        found = [scene for scene in found if clevr.image(scene).exists()]
    scenes, left_out = replace(trial, limit=None).select(found, lambda scene: scene.image_filename)
    if trial.split == "published":
        asked = published_questions(clevr, scenes)[: trial.limit]
    else:
        made_up = generate_questions(scenes, random.Random("test"))
        asked = list(islice(made_up, trial.limit or _TEST_QUESTIONS)) if scenes else []
    marks = [
        (each.scene.image_filename, [each.kind] if each.kind else [], answer == each.answer)
        for each, answer in zip(asked, _answers(network, network.examples(clevr, asked)), strict=True)
    ]
    return ratio_scores(len(asked), _accuracies(marks), left_out)


def _score_physics(trial: EvalRequest) -> Scores:
    count, network = trial.limit or _TEST_SCENES, _network(trial)
    network.scenes = scenes = simulate(count, _unseen_chance(trial))
    of_links, of_systems = np.split(network.predict(range(count)).numpy(), [BALLS**2], axis=1)
    table = of_links.reshape(count, BALLS, BALLS)
    found, wanted = table[:, FIRST, SECOND] + table[:, SECOND, FIRST] > 0, scenes.links[:, FIRST, SECOND] > 0
    ones = np.ones(count)
    ratios = {
        "f1": (2 * (found & wanted).sum(1), found.sum(1) + wanted.sum(1)),
        "all_links": ((found == wanted).all(1), ones),
        "counting": (of_systems.argmax(1) + 1 == scenes.systems, ones),
    }
    return ratio_scores(count, {name: np.stack(parts, axis=1).tolist() for name, parts in ratios.items()})


def _methods(job: str) -> tuple[str, ...]:
    return tuple(each.name for each in LEARNERS if each.job == job)


JOBS = [
    Job("babi", _methods("babi"), _score_babi, ("test", "valid", "train")),
    Job("sort-of-clevr", _methods("sort-of-clevr"), _score_sort, _SPLITS),
    Job("clevr", _methods("clevr"), _score_clevr, ("generated", "published")),
    Job("physics", _methods("physics"), _score_physics, _SPLITS),
]
