"""Which method writes a book."""

import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from talewright.checking.unfit import find_unfit
from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.runtime.engines import Engine
from talewright.runtime.model_files import DEFAULT_WRITER
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.cast import NamePlaceholders, mentions_name, substitute_brief
from talewright.writing.context import WritingContext
from talewright.writing.drafting import write_arc, write_draft, write_one_shot
from talewright.writing.page_by_page import plan_beats, write_from_beats, write_from_captions
from talewright.writing.prompts import introduce_others
from talewright.writing.ranking import Critic
from talewright.writing.rewriting import replace_unfit_pages
from talewright.writing.words import content_words, keyword_recall, word_list

METHODS = ("arc", "draft", "plan", "one-shot")

# The plots of troubles.toml are for young children.
_OLDEST_FOR_ARC = 10


def choose_method(
    name: str, brief: Brief, writer: StrPath | None = None, adapter: StrPath | None = None
) -> str:
    """Return the real name of the method asked for."""
    check_method(name)
    if brief.beats and name not in ("plan", "default"):
        raise StoryError("Only the plan method follows beats. Leave out --method, or the beats.")
    if name != "default":
        return name
    if brief.beats:
        return "plan"
    # Another writer may plot better by itself, and an adapter has learnt to answer the request of `draft`.
    is_usual = adapter is None and os.fspath(writer or DEFAULT_WRITER) == DEFAULT_WRITER
    return "arc" if is_usual and brief.age <= _OLDEST_FOR_ARC else "draft"


def check_method(name: str) -> None:
    if name not in (*METHODS, "default"):
        raise StoryError(f'There is no writing method "{name}". Choose one of: {", ".join(METHODS)}.')


@dataclass(frozen=True)
class Manuscript:
    title: str
    pages: tuple[str, ...]
    beats: tuple[str, ...]
    """One for each page, or none if the method makes no plan."""


def write_story(
    engine: Engine,
    brief: Brief,
    method: str,
    *,
    quick: bool = False,
    title: str | None = None,
    captions: Sequence[str] = (),
    critic: Critic | None = None,
) -> Manuscript:
    """With `captions`, each page is about one of them, whatever the method. Books may share a `critic`."""
    placeholders = NamePlaceholders.choose(brief.cast, brief.premise)
    context = WritingContext(engine, substitute_brief(brief, placeholders), quick=quick)
    beats: list[str] = []
    if captions:
        beats = list(map(placeholders.substitute, captions))
        pages = write_from_captions(context, beats)
    elif method == "plan":
        beats = list(context.brief.beats) or plan_beats(context)
        pages = write_from_beats(context, beats)
    elif method == "arc":
        with Critic() as own:
            pages = write_arc(context, critic or own)
    else:
        pages = write_draft(context) if method == "draft" else write_one_shot(context)
    title = title or placeholders.restore(choose_title(context, " ".join(pages)))
    pages = _add_missing_cast(replace_unfit_pages(context, pages), context.brief)
    return Manuscript(
        title, tuple(map(placeholders.restore, pages)), brief.beats or tuple(map(placeholders.restore, beats))
    )


def _add_missing_cast(pages: list[str], brief: Brief) -> list[str]:
    """Mending and the screen drop sentences, and may drop someone's only one. Then page 1 brings them in."""
    missing = [each for each in brief.cast if not mentions_name(each.name, " ".join(pages))]
    return [f"{pages[0]} {introduce_others(missing)}", *pages[1:]] if missing else pages


# MERGED A title for a story that has been written.

_MAX_TITLE_WORDS = 9


def choose_title(context: WritingContext, story: str) -> str:
    title = context.generate_title(story).strip(' .*_"“”')
    fits = (
        0 < len(title.split()) <= _MAX_TITLE_WORDS
        and content_words(title)
        and not re.search(r"[<>{}\[\]#*|]", title)
    )
    if (
        fits
        and keyword_recall(title, f"{context.brief.premise} {story}") >= 0.3
        and not find_unfit(title, context.brief.user_text)
    ):
        return title
    return title_from_premise(context.brief.premise)


def title_from_premise(premise: str) -> str:
    first_sentence = re.split(r"(?<=\w{3})[.!?]\s", prompts.as_sentence(premise))[0].rstrip(".")
    words = (textwrap.shorten(first_sentence, 60, placeholder="") or first_sentence[:60]).split()
    return " ".join(
        word if at and word in word_list("lower_case_in_titles") else word[0].upper() + word[1:]
        for at, word in enumerate(words)
    )
