"""Scoring a way to restore a masked text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from talewright.papers import aesop
from talewright.papers.aesop import INFILL_TEXT
from talewright.papers.aesop.data import stories_to_score
from talewright.papers.aesop.infill import LEARNERS
from talewright.papers.aesop.panels import Window
from talewright.papers.aesop.trials import Misfits, chance_for, last_panels, pooled, told_from_swapped
from talewright.reading.reader import read_pages
from talewright.research.job import EvalRequest
from talewright.research.metrics.scores import Ratio, Scores
from talewright.research.metrics.text import TEXT_METRIC_LIBRARIES, Words, bleu, cider_d, meteor, rouge_l
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.extras import require_models
from talewright.story.fingerprints import text_key
from talewright.writing.context import CANDIDATES
from talewright.writing.from_picture import fullest_first, is_named_in, main_figures, tries_for

Write = Callable[[Sequence[Window]], list[list[str]]]
"""Returns some tries for each gap."""

_BLIND = ("unimodal", "repeat", "original")
# Choosing among tries takes a list of the picture's objects, which these may not see.
_WITH_ONE_TRY = (*_BLIND, "pixel")
_COMMONEST_VERBS = 10


def score_texts(trial: EvalRequest) -> Scores:
    require_models(f"The {INFILL_TEXT} job", TEXT_METRIC_LIBRARIES)
    learners = {each.name: each for each in (*aesop.LEARNERS, *LEARNERS) if each.job == INFILL_TEXT}
    model: Any = learners[trial.method].load(Path(str(trial.model))) if trial.method in learners else None
    boards, left_out = stories_to_score(trial, model and model.config, in_our_art=trial.method == "lm")
    if not (windows := last_panels(boards, trial.limit)):
        return Scores(0, {}, left_out=left_out)
    score = partial(_scored, windows, is_blind=trial.method in _BLIND)
    if model:
        count = 1 if trial.method in _WITH_ONE_TRY else CANDIDATES
        scores = score(partial(model.write, count=count, seed=0), model.misfits)
    elif trial.method == "lm":
        with closing(open_engine(trial.model)) as engine:
            scores = score(_by_prompting(engine), None)
    else:
        scores = score(partial(_copied, back=1 if trial.method == "repeat" else 0), None)
    return replace(scores, left_out=left_out)


def _copied(windows: Sequence[Window], back: int) -> list[list[str]]:
    return [[window.board.panels[window.gap - back].text] for window in windows]


def _by_prompting(engine: Engine) -> Write:
    def tries(window: Window) -> list[str]:
        story, seed = window.board.book().story, chance_for(window).getrandbits(31)
        return tries_for(engine, story, window.gap, story.pages[window.pictured(window.gap)].scene, seed)

    return lambda windows: list(map(tries, windows))


def _scored(windows: Sequence[Window], write: Write, misfits: Misfits | None, *, is_blind: bool) -> Scores:
    tries, wrong = write(windows), list(map(_with_wrong_picture, windows))
    misled = tries if is_blind else write(wrong)
    texts = _chosen(windows, tries)
    written, references = list(map(_words, texts)), [_words(window.wanted.text) for window in windows]

    def measured(texts: Sequence[str], ending: str = "") -> Iterator[dict[str, Ratio]]:
        ciders = cider_d(list(map(_words, texts)), [[each] for each in references])
        for window, text, cider in zip(windows, texts, ciders, strict=True):
            naming = _naming(window, text)
            yield {f"cider{ending}": (cider, 1)} | (
                {f"names_both{ending}": naming["names_both"]} if ending else naming
            )

    scores = pooled(
        windows,
        _overlaps(written, references),
        measured(texts),
        measured(_chosen(wrong, misled), "_wrong_picture"),
        measured([each[0] for each in tries], "_first_try"),
        measured([each[0] for each in misled], "_first_try_wrong_picture"),
        *([told_from_swapped(misfits, windows)] if misfits else []),
    )
    bleus = {"bleu_1": bleu(written, references, order=1), "bleu": bleu(written, references)}
    return replace(scores, metrics={**bleus, **scores.metrics, **_verb_diversity(texts)})


def _chosen(windows: Sequence[Window], tries: Sequence[Sequence[str]]) -> list[str]:
    return [
        fullest_first(texts, window.shown, window.board.cast)[0]
        for window, texts in zip(windows, tries, strict=True)
    ]


def _with_wrong_picture(window: Window) -> Window:
    """Take one from the same story, with other objects if any has. Its characters could be the right ones."""
    panels = window.board.panels
    others = [page for page in range(len(panels)) if page != window.gap]
    unlike = [page for page in others if panels[page].picture.ids != window.wanted.picture.ids]
    return window._replace(wrong_page=chance_for(window).choice(unlike or others))


def _overlaps(written: Sequence[Words], references: Sequence[Words]) -> Iterator[dict[str, Ratio]]:
    for ours, theirs in zip(written, references, strict=True):
        yield {
            "meteor": (meteor(ours, [theirs]), 1),
            "rouge_l": (rouge_l(ours, [theirs]), 1),
        }


def _naming(window: Window, text: str) -> dict[str, Ratio]:
    """Each is over the pages whose true picture has such a figure, or both."""
    cast = window.board.cast
    character, thing = main_figures(window.wanted.picture, cast)
    who, what = (item is not None and is_named_in(text, item, cast) for item in (character, thing))
    return {
        "names_character": (who, character is not None),
        "names_thing": (what, thing is not None),
        "names_both": (who and what, character is not None and thing is not None),
    }


def _verb_diversity(texts: Sequence[str]) -> dict[str, float]:
    lines = (sentence.parsed for text in filter(None, texts) for sentence in read_pages([text]).sentences)
    words = (word for line in lines if line for word in line.words)
    verbs = Counter(word.lemma for word in words if word.is_verb and not word.dep.startswith("aux"))
    commonest = sum(count for _, count in verbs.most_common(_COMMONEST_VERBS))
    total = max(verbs.total(), 1)
    return {"verbs_distinct": len(verbs) / total, "verbs_top_ten": commonest / total}


def _words(text: str) -> list[str]:
    """Without punctuation, as captions are scored."""
    return text_key(text).split()
