"""The vqa job."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from talewright.errors import StoryError
from talewright.papers.frozen.prompts import question_prompt
from talewright.papers.frozen.replying import FrozenCaptioner
from talewright.research.datasets.picture_sets import eval_examples
from talewright.research.datasets.qa import VqaQuestion, read_vqa
from talewright.research.job import EvalRequest
from talewright.research.jobs.vision.examples import by_photo, chosen
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import normalise_answer
from talewright.runtime.progress import track
from talewright.vision.few_shot.settings import QuestionSettings
from talewright.vision.methods import load_answerer, open_frozen
from talewright.vision.pictures import drop_unreadable

_KINDS = {"yes/no": "yes_no", "number": "number", "other": "other"}
_MOST_TO_DRAW_FROM = 500


def score(request: EvalRequest) -> Scores:
    settings = QuestionSettings.from_overrides(request.settings)
    if request.method == "vlm" and request.settings:
        raise StoryError(
            "Shots and induction are for Frozen's prompts. Leave --set out, or give --model DIR."
        )
    splits = read_vqa(request.require_data("the folder of VQA v2 or OK-VQA"))
    questions, left_out = chosen(request, splits, lambda each: each.picture)
    if not questions:
        return Scores(0, {}, left_out=left_out)
    if request.method == "vlm":
        answers = _by_vlm(questions, request)
    else:
        answers = _by_frozen(
            questions, splits.get("train") or eval_examples(splits, "all"), request, settings
        )
    credits = [
        each.answer_scores.get(normalise_answer(said), 0)
        for each, said in zip(questions, answers, strict=True)
    ]
    values = {"accuracy": credits} | {
        name: [
            credit if each.answer_type == kind else None
            for each, credit in zip(questions, credits, strict=True)
        ]
        for kind, name in _KINDS.items()
    }
    scores = by_photo([each.picture for each in questions], values, left_out)
    return replace(scores, metrics={**scores.metrics, "chance": _best_constant(questions)})


def _best_constant(questions: Sequence[VqaQuestion]) -> float:
    """Return the score of giving every question the one answer that does best."""
    totals: Counter[str] = Counter()
    for each in questions:
        totals.update(each.answer_scores)
    return max(totals.values(), default=0) / len(questions)


def _by_vlm(questions: Sequence[VqaQuestion], request: EvalRequest) -> list[str]:
    answerer = load_answerer("vlm", request.model)
    return [answerer.answer(each.picture, each.text) for each in track("Answering", questions)]


def _by_frozen(
    questions: Sequence[VqaQuestion],
    pool: Sequence[VqaQuestion],
    request: EvalRequest,
    settings: QuestionSettings,
) -> list[str]:
    """The shots are of other photos, and from the training split if there is one."""
    chance = random.Random(settings.seed)
    pool = chance.sample(pool, min(len(pool), _MOST_TO_DRAW_FROM if settings.shots else 0))
    pool, prompts = drop_unreadable(pool, lambda each: each.picture), []
    for asked in questions:
        others = [each for each in pool if each.picture.name != asked.picture.name]
        if len(others) < settings.shots:
            raise StoryError(f"There are only {len(others)} questions about other photos. Set fewer shots.")
        shots = [
            (each.picture, each.text, each.best_answer) for each in chance.sample(others, settings.shots)
        ]
        prompts.append(question_prompt(asked.picture, asked.text, shots, induction=settings.induction))
    model = open_frozen(request.method, request.model)
    model.study(prompts)
    return FrozenCaptioner(model).answers(prompts)
