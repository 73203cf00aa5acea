"""Scoring a way to restore a masked text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from talewright.draw.aesop import INFILL_TEXT, learner_of
from talewright.draw.aesop.data import stories_to_score
from talewright.draw.aesop.panels import Window
from talewright.draw.aesop.similarity import Share
from talewright.draw.aesop.trials import Misfits, chance_for, last_panels, pooled, told_from_swapped
from talewright.metrics import captions, overlap
from talewright.metrics.scores import Scores
from talewright.metrics.trials import Trial
from talewright.read import read_pages
from talewright.runtime.engines import Engine, open_engine
from talewright.runtime.extras import require_models
from talewright.write.infill import LEARNERS
from talewright.write.infill.naming import fullest_first, is_named_in, main_figures
from talewright.write.infill.prompted import tries_for

Write = Callable[[Sequence[Window]], list[list[str]]]
"""Returns some tries for each gap."""

TRIES = 8
"""Writer's. Pixel has only one, since choosing among them takes a list of the objects."""
_BLIND = ("unimodal", "repeat", "original")
_COMMONEST_VERBS = 10


def score_texts(trial: Trial) -> Scores:
    require_models(f"The {INFILL_TEXT} job", overlap.LIBRARIES)
    model = None
    if trial.model and trial.method != "lm":
        learner = LEARNERS[0] if trial.method == "unimodal" else learner_of(INFILL_TEXT, trial.method)
        model = learner.load(Path(trial.model))
    description = getattr(model, "description", None)
    boards, left_out = stories_to_score(trial, description, in_our_art=trial.method == "lm")
    if not (windows := last_panels(boards, trial.limit)):
        return Scores(0, {}, left_out=left_out)
    with ExitStack() as closer:
        write: Write
        if trial.method == "lm":
            write = _by_prompting(closer.enter_context(closing(open_engine(trial.model))))
        elif model is None:
            step = 1 if trial.method == "repeat" else 0
            write = lambda gaps: [[each.board.panels[each.gap - step].text] for each in gaps]  # noqa: E731
        else:
            options = {} if description is None else {"count": 1 if trial.method == "pixel" else TRIES}
            write = lambda gaps: model.write(gaps, seed=0, **options)  # noqa: E731
        scores = _scored(windows, write, model.misfits if model else None, is_blind=trial.method in _BLIND)
    return replace(scores, left_out=left_out)


def _by_prompting(engine: Engine) -> Write:
    def tries(window: Window) -> list[str]:
        story, seed = window.board.book().story, chance_for(window).getrandbits(31)
        return tries_for(engine, story, window.gap, story.pages[window.pictured(window.gap)].scene, seed)

    return lambda windows: list(map(tries, windows))


def _scored(windows: Sequence[Window], write: Write, misfits: Misfits | None, *, is_blind: bool) -> Scores:
    tries = write(windows)
    texts = misled = _chosen(windows, tries)
    if not is_blind:
        wrong = list(map(_with_wrong_picture, windows))
        misled = _chosen(wrong, write(wrong))
    written, references = list(map(_words, texts)), [_words(window.wanted.text) for window in windows]
    scores = pooled(
        windows,
        _measured(windows, texts, ""),
        (
            {"names_both_first_try": _naming(window, each[0])["names_both"]}
            for window, each in zip(windows, tries, strict=True)
        ),
        _measured(windows, misled, "_wrong_picture"),
        *([told_from_swapped(misfits, windows)] if misfits else []),
    )
    bleus = {"bleu_1": overlap.bleu(written, references, order=1), "bleu": overlap.bleu(written, references)}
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


def _measured(windows: Sequence[Window], texts: Sequence[str], ending: str) -> Iterator[dict[str, Share]]:
    written, references = list(map(_words, texts)), [[_words(window.wanted.text)] for window in windows]
    for place, cider in enumerate(captions.ciders(written, references)):
        row: dict[str, Share] = {
            "meteor": (captions.meteor(written[place], references[place]), 1),
            "rouge_l": (captions.rouge_l(written[place], references[place]), 1),
            "cider": (cider, 1),
            **_naming(windows[place], texts[place]),
        }
        yield {
            name + ending: share
            for name, share in row.items()
            if not ending or name in ("cider", "names_both")
        }


def _naming(window: Window, text: str) -> dict[str, Share]:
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
    lines = (sentence.line for text in filter(None, texts) for sentence in read_pages([text]).sentences)
    words = (word for line in lines if line for word in line.words)
    verbs = Counter(word.lemma for word in words if word.is_verb and not word.dep.startswith("aux"))
    commonest = sum(count for _, count in verbs.most_common(_COMMONEST_VERBS))
    total = max(verbs.total(), 1)
    return {"verbs_distinct": len(verbs) / total, "verbs_top_ten": commonest / total}


def _words(text: str) -> list[str]:
    """Without punctuation, as captions are scored."""
    return re.findall(r"\w+", text.casefold())
