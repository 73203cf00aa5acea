"""Scoring predictions of a masked picture (the illustrate job) and of a masked text (infill-text)."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

from talewright.drawing.illustrators import RULES
from talewright.errors import StoryError
from talewright.papers.aesop.baselines import (
    copy_text,
    draw_by_lookup,
    draw_by_rules,
    load_picture_model,
    prompt_for_text,
)
from talewright.papers.aesop.config import INFILL_TEXT, load_model
from talewright.papers.aesop.data import load_eval_data
from talewright.papers.aesop.metrics import naming_ratios, object_iou, picture_ratios, verb_diversity
from talewright.papers.aesop.panels import WINDOW_SIZE, PanelStory, Window, all_windows
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Ratio, Scores, ratio_scores, sum_by_document
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES, bleu, cider_d, meteor, rouge_l
from talewright.runtime.engines import open_engine
from talewright.runtime.extras import require_models
from talewright.runtime.progress import batches
from talewright.story.fingerprints import fingerprint, text_key
from talewright.writing.context import CANDIDATES
from talewright.writing.from_picture import rank_by_coverage

LossFunction = Callable[[Sequence[Window]], Sequence[float]]
"""Returns a method's loss on each window's true masked part."""
TextSampler = Callable[[Sequence[Window]], list[list[str]]]
"""Returns one or more texts for each window."""

_TRAINED_WRITERS = ("aesop", "unimodal", "one-to-one", "pixel")
_TEXT_ONLY = ("unimodal", "repeat", "original")
# Reranking samples needs a list of the picture's objects, which these methods may not see.
_SINGLE_SAMPLE = (*_TEXT_ONLY, "pixel")
# Sums of floats may differ by this much with the order of addition.
_TIE_TOLERANCE = 1e-3


def score_pictures(request: EvalRequest) -> Scores:
    model = load_picture_model(request.method, Path(request.model) if request.model else None)
    stories, left_out = load_eval_data(request, model.config, in_our_art=request.method == RULES)
    windows = _full_windows(stories, request.limit)
    baseline = {RULES: draw_by_rules, "lookup": draw_by_lookup}.get(request.method)
    each_masked = [window._replace(masked=page) for window in windows for page in window.pages]
    predicted = dict(zip(each_masked, (baseline or model.generate)(each_masked), strict=True))

    def score_window(window: Window) -> dict[str, Ratio]:
        first, middle = (window._replace(masked=page) for page in window.pages[:2])
        ratios = picture_ratios(predicted[window], window.target.picture)
        has_changed = window.target.picture.ids != middle.target.picture.ids
        return ratios | {
            "iou_changed": (ratios["iou"][0] * has_changed, has_changed),
            "scene_similarity_changed": (ratios["scene_similarity"][0] * has_changed, has_changed),
            "pages_changed": (has_changed, 1),
            "iou_first_masked": (object_iou(predicted[first], first.target.picture), 1),
            "iou_middle_masked": (object_iou(predicted[middle], middle.target.picture), 1),
        }

    # These baselines have no loss, so every order ties.
    losses: LossFunction = (lambda batch: [0] * len(batch)) if baseline else model.eval_losses
    scores = _aggregate(windows, map(score_window, windows), _swapped_panel_test(windows, losses))
    return replace(scores, left_out=left_out)


def score_texts(request: EvalRequest) -> Scores:
    require_models(f"The {INFILL_TEXT} job", TEXT_METRIC_LIBRARIES)
    method = request.method
    model = load_model(INFILL_TEXT, method, Path(str(request.model))) if method in _TRAINED_WRITERS else None
    stories, left_out = load_eval_data(request, model and model.config, in_our_art=method == "lm")
    if not (windows := _full_windows(stories, request.limit)):
        return Scores(0, {}, left_out=left_out)
    score = partial(_score_sampler, windows, sees_picture=method not in _TEXT_ONLY)
    if model:
        count = 1 if method in _SINGLE_SAMPLE else CANDIDATES
        scores = score(partial(model.generate, count=count, seed=0), model.eval_losses)
    elif method == "lm":
        with closing(open_engine(request.model)) as engine:
            scores = score(partial(prompt_for_text, engine=engine), None)
    else:
        scores = score(partial(copy_text, pages_back=1 if method == "repeat" else 0), None)
    return replace(scores, left_out=left_out)


def _score_sampler(
    windows: Sequence[Window], sample: TextSampler, losses: LossFunction | None, *, sees_picture: bool
) -> Scores:
    """Score the best and the first sample, each with the true picture and with a wrong one."""
    samples, controls = sample(windows), list(map(_with_wrong_picture, windows))
    control_samples = sample(controls) if sees_picture else samples
    best = _rerank(windows, samples)
    hypotheses, references = list(map(_words, best)), [_words(window.target.text) for window in windows]

    def cider_and_naming(texts: Sequence[str], suffix: str = "") -> Iterator[dict[str, Ratio]]:
        ciders = cider_d(list(map(_words, texts)), [[each] for each in references])
        for window, text, cider in zip(windows, texts, ciders, strict=True):
            naming = naming_ratios(window, text)
            if suffix:
                naming = {f"names_both{suffix}": naming["names_both"]}
            yield {f"cider{suffix}": (cider, 1), **naming}

    scores = _aggregate(
        windows,
        (
            {"meteor": (meteor(hypothesis, [reference]), 1), "rouge_l": (rouge_l(hypothesis, [reference]), 1)}
            for hypothesis, reference in zip(hypotheses, references, strict=True)
        ),
        cider_and_naming(best),
        cider_and_naming(_rerank(controls, control_samples), "_wrong_picture"),
        cider_and_naming([each[0] for each in samples], "_first_try"),
        cider_and_naming([each[0] for each in control_samples], "_first_try_wrong_picture"),
        *([_swapped_panel_test(windows, losses)] if losses else []),
    )
    bleus = {"bleu_1": bleu(hypotheses, references, order=1), "bleu": bleu(hypotheses, references)}
    return replace(scores, metrics={**bleus, **scores.metrics, **verb_diversity(best)})


def _rerank(windows: Sequence[Window], samples: Sequence[Sequence[str]]) -> list[str]:
    """Return each window's sample that names most of the picture that it was written from."""
    return [
        rank_by_coverage(texts, window.input_picture.labels, window.story.cast)[0]
        for window, texts in zip(windows, samples, strict=True)
    ]


def _with_wrong_picture(window: Window) -> Window:
    """Show another picture of the same story, so with a plausible cast: if possible, one of other objects."""
    panels = window.story.panels
    others = [page for page in range(len(panels)) if page != window.masked]
    different = [page for page in others if panels[page].picture.ids != window.target.picture.ids]
    return window._replace(wrong_page=random.Random(window.name).choice(different or others))


def _words(text: str) -> list[str]:
    """Return the words without punctuation, as captions are scored."""
    return text_key(text).split()


def _full_windows(stories: Sequence[PanelStory], limit: int | None) -> list[Window]:
    """Return a window for each page with two before it, sorted by hash so that a limit samples them all."""
    windows = [window for window in all_windows(stories) if len(window.pages) == WINDOW_SIZE]
    if stories and not windows:
        raise StoryError(
            f"No story here has {WINDOW_SIZE} pages, which a page and its context take. Give longer ones."
        )
    return sorted(windows, key=lambda window: fingerprint(window.name))[:limit]


def _swapped_panel_test(windows: Sequence[Window], losses: LossFunction) -> Iterator[dict[str, Ratio]]:
    """Yield whether the true order has a lower loss than one with two panels swapped. A tie scores 0.5."""
    prefixes = [
        Window(window.story, pages[: position + 1], pages[position])
        for window in windows
        for pages in (window.pages, _swap_two_pages(window))
        for position in range(WINDOW_SIZE)
    ]
    distinct = list(dict.fromkeys(prefixes))
    loss_of = dict(zip(distinct, losses(distinct), strict=True))
    totals = [sum(loss_of[prefix] for prefix in order) for order in batches(prefixes, WINDOW_SIZE)]
    for true, swapped in zip(totals[::2], totals[1::2], strict=True):
        yield {"swapped_panels": (0.5 if abs(true - swapped) < _TIE_TOLERANCE else true < swapped, 1)}


def _swap_two_pages(window: Window) -> tuple[int, ...]:
    pages = list(window.pages)
    one, other = random.Random(window.name).choice(list(combinations(range(WINDOW_SIZE), 2)))
    pages[one], pages[other] = pages[other], pages[one]
    return tuple(pages)


def _aggregate(windows: Sequence[Window], *results: Iterable[Mapping[str, Ratio]]) -> Scores:
    """Pool by story. Each of `results` has a row per window. A metric with no denominator is left out."""
    by_metric = sum_by_document(
        (name, window.story.name, ratio)
        for rows in results
        for window, row in zip(windows, rows, strict=True)
        for name, ratio in row.items()
    )
    counted = {name: ratios for name, ratios in by_metric.items() if any(ratio[1] for ratio in ratios)}
    return ratio_scores(len(windows), counted)


# The illustrate job is in research/jobs, since it also scores the rules against labelled pages.
JOBS = [
    Job(
        INFILL_TEXT,
        ("lm", *_TRAINED_WRITERS, "repeat", "original"),
        score_texts,
        ("test", "held-out", "all"),
        takes_model=("lm",),
    )
]
