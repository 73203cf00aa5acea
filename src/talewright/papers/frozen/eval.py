"""The vqa and few-shot jobs, for Frozen and for the methods that it is compared with."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from talewright.errors import StoryError
from talewright.papers.frozen import data
from talewright.papers.frozen.config import FewShotSettings, VQASettings
from talewright.research.datasets.boxes import read_boxes
from talewright.research.datasets.labelled import read_labelled
from talewright.research.datasets.picture_sets import SPLITS, eval_examples
from talewright.research.datasets.qa import VqaQuestion, read_vqa
from talewright.research.job import EvalRequest, Job
from talewright.research.jobs.vision import mean_scores, select_examples
from talewright.research.metrics.scores import Scores
from talewright.research.metrics.text import normalise_answer
from talewright.runtime.extras import require_models
from talewright.runtime.progress import track
from talewright.vision import few_shot, methods
from talewright.vision.pictures import drop_unreadable

_ANSWER_TYPE_METRICS = {"yes/no": "yes_no", "number": "number", "other": "other"}
_SHOT_POOL_SIZE = 500


def _score_vqa(request: EvalRequest) -> Scores:
    require_models("The vqa job")
    settings = VQASettings.from_overrides(request.settings)
    if request.method == "vlm" and request.settings:
        raise StoryError(
            "Shots and induction are for Frozen's prompts. Leave --set out, or give --model DIR."
        )
    splits = read_vqa(request.require_data("the folder of VQA v2 or OK-VQA"))
    questions, left_out = select_examples(request, splits)
    if not questions:
        return Scores(0, {}, left_out=left_out)
    if request.method == "vlm":
        vlm = methods.load_answerer("vlm", request.model)
        answers = [vlm.answer(each.picture, each.text) for each in track("Answering", questions)]
    else:
        from talewright.papers.frozen.inference import load_answerer

        prompts = _vqa_prompts(questions, splits.get("train") or eval_examples(splits, "all"), settings)
        frozen = load_answerer(request.method, request.model)
        frozen.cache_features(data.prompt_pictures(prompts))
        answers = frozen.answer_prompts(prompts)
    accuracies = [
        q.answer_scores.get(normalise_answer(a), 0) for q, a in zip(questions, answers, strict=True)
    ]
    values = {"accuracy": accuracies} | {
        name: [
            score if q.answer_type == kind else None for q, score in zip(questions, accuracies, strict=True)
        ]
        for kind, name in _ANSWER_TYPE_METRICS.items()
    }
    scores = mean_scores([each.picture for each in questions], values, left_out)
    return replace(scores, metrics={**scores.metrics, "chance": _best_constant_accuracy(questions)})


def _vqa_prompts(
    questions: Sequence[VqaQuestion], pool: Sequence[VqaQuestion], settings: VQASettings
) -> list[data.Prompt]:
    """Return each question's prompt, with shots from the pool's questions about other photos."""
    rng = random.Random(settings.seed)
    pool = rng.sample(pool, min(len(pool), _SHOT_POOL_SIZE if settings.shots else 0))
    pool, prompts = drop_unreadable(pool, lambda each: each.picture), []
    for question in questions:
        others = [each for each in pool if each.picture.digest != question.picture.digest]
        if len(others) < settings.shots:
            raise StoryError(f"There are only {len(others)} questions about other photos. Set fewer shots.")
        shots = [(each.picture, each.text, each.best_answer) for each in rng.sample(others, settings.shots)]
        prompts.append(data.vqa_prompt(question.picture, question.text, shots, induction=settings.induction))
    return prompts


def _best_constant_accuracy(questions: Sequence[VqaQuestion]) -> float:
    """Return the accuracy of the best single answer to all the questions."""
    totals: Counter[str] = Counter()
    for question in questions:
        totals.update(question.answer_scores)
    return max(totals.values(), default=0) / len(questions)


def _score_few_shot(request: EvalRequest) -> Scores:
    require_models("The few-shot job")
    settings = FewShotSettings.from_overrides(request.settings)
    path = request.require_data("labelled pictures or boxes")
    is_baseline = request.method in few_shot.FEW_SHOT_METHODS
    if settings.has_questions and is_baseline:
        raise StoryError(f"{request.method} cannot read a question. Give --model DIR, from `train frozen`.")
    unlimited = replace(request, limit=None)  # The limit counts episodes, not images.
    if settings.has_questions:
        images, left_out = select_examples(unlimited, read_boxes(path))
        episodes = data.fast_vqa_episodes(images, settings)[: request.limit]
    else:
        examples, left_out = select_examples(unlimited, read_labelled(path))
        episodes = data.classification_episodes(examples, settings)[: request.limit]
    hits = _baseline_hits(episodes, request) if is_baseline else _frozen_hits(episodes, request, settings)
    scores = mean_scores([episode.query for episode in episodes], hits, left_out)
    return replace(scores, metrics={**scores.metrics, "chance": 1 / len(episodes[0].names)})


def _baseline_hits(episodes: Sequence[data.Episode], request: EvalRequest) -> dict[str, list[bool]]:
    """Classify each query from image embeddings alone, with no language model."""
    from talewright.vision.features import ImageEmbedder

    rows = [[*(support.picture for support in episode.supports), episode.query] for episode in episodes]
    index = {picture: i for i, picture in enumerate(dict.fromkeys(p for row in rows for p in row))}
    embeddings = ImageEmbedder(request.model or few_shot.DEFAULT_ENCODER).embed_cached(list(index))
    correct = []
    for episode, row in zip(episodes, rows, strict=True):
        x, labels = embeddings[[index[p] for p in row]], [support.label for support in episode.supports]
        scores = few_shot.class_scores(request.method, x[:-1], labels, x[-1:])
        correct.append(max(scores, key=lambda name: float(scores[name])) == episode.answer)
    return {"accuracy": correct}


def _frozen_hits(
    episodes: Sequence[data.Episode], request: EvalRequest, settings: FewShotSettings
) -> dict[str, list[bool]]:
    """As in the paper, a name counts only if the model generates it and then stops."""
    from talewright.papers.frozen.inference import generate_and_choose, load_answerer

    def normalise(text: str) -> str:
        return normalise_answer(text) if settings.has_questions else text.removesuffix(".")

    frozen = load_answerer(request.method, request.model)
    prompts = [data.few_shot_prompt(episode, induction=settings.induction) for episode in episodes]
    frozen.cache_features(data.prompt_pictures(prompts))
    hits: dict[str, list[bool]] = {"accuracy": [], "gave_a_name": [], "forced_choice": []}
    for episode, prompt in zip(track("Answering", episodes), prompts, strict=True):
        (text, ended), choice = generate_and_choose(frozen.model, prompt, episode.names)
        hits["accuracy"].append(ended and normalise(text) == normalise(episode.answer))
        hits["gave_a_name"].append(ended and normalise(text) in map(normalise, episode.names))
        hits["forced_choice"].append(choice == episode.answer)
    return hits


JOBS = [
    Job(
        name,
        job_methods,
        score,
        SPLITS,
        takes_model=job_methods,
        models_of="caption",
        infer_method=methods.trained_method,
        takes_settings=True,
    )
    for name, job_methods, score in (
        ("vqa", methods.ANSWERERS, _score_vqa),
        ("few-shot", (*few_shot.FEW_SHOT_METHODS, *methods.FROZEN_METHODS), _score_few_shot),
    )
]
