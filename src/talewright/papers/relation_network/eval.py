"""The learners and jobs of the four tasks, and how each task is scored."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from talewright.papers.relation_network import babi, config, sort_of_clevr
from talewright.papers.relation_network.clevr import read_clevr
from talewright.papers.relation_network.clevr_questions import generate_questions, published_questions
from talewright.papers.relation_network.physics import BALLS, FIRST, SECOND, simulate
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores, sum_by_document
from talewright.research.training.learners import NetworkLearner

_BABI_PASS_ACCURACY = 0.95
_TEST_SCENES, _TEST_QUESTIONS = 1000, 10_000
_GENERATED_JOBS, _GENERATED_SPLITS = ("sort-of-clevr", "physics"), ("test", "validation")


class _Learner(NetworkLearner[Any]):
    """model.json does not name the task, so the learner's job chooses the network."""

    def build(self, config: Any) -> Any:
        from talewright.papers.relation_network.tasks import NETWORKS

        return NETWORKS[self.job](config)


_SETTINGS: dict[str, dict[str, type[config.RelationSettings]]] = {
    "babi": {"rn": config.BabiSettings, "mlp": config.BabiSettings},
    "sort-of-clevr": {
        **dict.fromkeys(("rn", "mlp"), config.SortOfClevrSettings),
        **dict.fromkeys(("rn-states", "mlp-states"), config.SortOfClevrStatesSettings),
    },
    "clevr": {
        **dict.fromkeys(("rn", "mlp", "question-only"), config.ClevrSettings),
        "rn-pixels": config.ClevrPixelsSettings,
    },
    "physics": {"rn": config.PhysicsSettings, "mlp": config.PhysicsSettings},
}
LEARNERS = [
    _Learner(
        method,
        job,
        settings,
        f"{__package__}.train",
        config.RelationNetworkConfig,
        generates_data=job in _GENERATED_JOBS,
    )
    for job, methods in _SETTINGS.items()
    for method, settings in methods.items()
]


def load_network(job: str, method: str, folder: Path) -> Any:
    return next(each for each in LEARNERS if (each.job, each.name) == (job, method)).load(folder)


def _network(request: EvalRequest) -> Any:
    return load_network(request.job, request.method, Path(str(request.model)))


def _test_rng(request: EvalRequest) -> np.random.Generator:
    """Seed it outside the range of `train --seed`, so that no test scene has been trained on."""
    return np.random.default_rng(2**32 + _GENERATED_SPLITS.index(request.split or "test"))


def _accuracies(results: Iterable[tuple[object, Sequence[str], bool]]) -> dict[str, list[Ratio]]:
    """Each result is a question's document, the metrics besides `accuracy` that count it, and its success."""
    rows = ((name, doc, (correct, 1)) for doc, names, correct in results for name in ("accuracy", *names))
    return dict(sorted(sum_by_document(rows).items()))


def _predict_answers(network: Any, examples: Sequence[Any]) -> list[str]:
    return [network.config.answers[best] for best in network.predict(examples).argmax(1)] if examples else []


def _score_sort_of_clevr(request: EvalRequest) -> Scores:
    count, network = request.limit or _TEST_SCENES, _network(request)
    network.scenes = scenes = sort_of_clevr.generate(count, _test_rng(request))
    correct = network.predict(range(count)).argmax(1).numpy().reshape(count, -1) == scenes.answers
    metrics = [
        ("relational" if kind in sort_of_clevr.RELATIONAL else "non_relational", kind)
        for kind in sort_of_clevr.KINDS
    ]
    results = (
        (index[0], metrics[kind], bool(correct[index])) for index, kind in np.ndenumerate(scenes.kinds)
    )
    return ratio_scores(correct.size, _accuracies(results))


def _score_babi(request: EvalRequest) -> Scores:
    files = babi.read_babi(request.require_data("the folder of bAbI's tasks"))
    splits = {file.split for file in files}
    split = request.split or next((each for each in ("test", "valid") if each in splits), None)
    keyed = [each for file in files if split in (None, file.split) for each in babi.with_split_keys(file)]
    # A task has 1,000 test questions. Interleave the tasks, so that --limit leaves none out.
    interleaved = [keyed[index] for index in sorted(range(len(keyed)), key=lambda index: index % 1000)]
    selected, left_out = request.select(interleaved, lambda each: each[0])
    questions = [question for _, question in selected]
    results = [
        (each.story[:2], [f"task_{each.task:02}"], answer == each.answer)
        for each, answer in zip(questions, _predict_answers(_network(request), questions), strict=True)
    ]
    scores = ratio_scores(len(questions), _accuracies(results))
    tasks = [value for name, value in scores.metrics.items() if name != "accuracy"]
    summary = {
        "tasks_passed": sum(value >= _BABI_PASS_ACCURACY for value in tasks),
        "past_window": sum(len(each.story) > babi.WINDOW for each in questions) / max(len(questions), 1),
    }
    return replace(scores, metrics={**scores.metrics, **summary}, left_out=left_out)


def _score_clevr(request: EvalRequest) -> Scores:
    clevr, network = read_clevr(request.require_data("CLEVR's folder")), _network(request)
    scenes = [scene for scene in clevr.scenes if not scene.split.startswith("train")]
    if request.method == "rn-pixels":
        scenes = [scene for scene in scenes if clevr.image(scene).exists()]
    scenes, left_out = replace(request, limit=None).select(scenes, lambda scene: scene.image_filename)
    if request.split == "published":
        questions = published_questions(clevr, scenes)[: request.limit]
    else:
        generator = generate_questions(scenes, random.Random("test"))
        questions = list(islice(generator, request.limit or _TEST_QUESTIONS)) if scenes else []
    answers = _predict_answers(network, network.encode(clevr, questions))
    results = [
        (each.scene.image_filename, [each.kind] if each.kind else [], answer == each.answer)
        for each, answer in zip(questions, answers, strict=True)
    ]
    return ratio_scores(len(questions), _accuracies(results), left_out)


def _score_physics(request: EvalRequest) -> Scores:
    count, network = request.limit or _TEST_SCENES, _network(request)
    network.scenes = scenes = simulate(count, _test_rng(request))
    link_logits, count_logits = np.split(network.predict(range(count)).numpy(), [BALLS**2], axis=1)
    link_logits = link_logits.reshape(count, BALLS, BALLS)
    predicted = link_logits[:, FIRST, SECOND] + link_logits[:, SECOND, FIRST] > 0  # (scenes, unordered pairs)
    gold, ones = scenes.links[:, FIRST, SECOND] > 0, np.ones(count)
    ratios = {
        "f1": (2 * (predicted & gold).sum(1), predicted.sum(1) + gold.sum(1)),
        "all_links": ((predicted == gold).all(1), ones),
        "counting": (count_logits.argmax(1) + 1 == scenes.systems, ones),
    }
    return ratio_scores(count, {name: np.stack(parts, axis=1).tolist() for name, parts in ratios.items()})


JOBS = [
    Job("babi", tuple(_SETTINGS["babi"]), _score_babi, ("test", "valid", "train")),
    Job("sort-of-clevr", tuple(_SETTINGS["sort-of-clevr"]), _score_sort_of_clevr, _GENERATED_SPLITS),
    Job("clevr", tuple(_SETTINGS["clevr"]), _score_clevr, ("generated", "published")),
    Job("physics", tuple(_SETTINGS["physics"]), _score_physics, _GENERATED_SPLITS),
]
