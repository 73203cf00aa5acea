"""`write_story`: choosing a method, running it, and the steps that all methods share, such as the title."""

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
from talewright.writing.ranking import Critic
from talewright.writing.rewriting import replace_unfit_pages
from talewright.writing.words import content_words, keyword_recall, word_list

METHODS = ("arc", "draft", "plan", "one-shot")

# The plots of troubles.toml are for young children.
_MAX_ARC_AGE = 10
_MAX_TITLE_WORDS = 9


def choose_method(
    name: str, brief: Brief, writer: StrPath | None = None, adapter: StrPath | None = None
) -> str:
    """Validate the method's name, and resolve "default" for this brief and writer."""
    check_method(name)
    if brief.beats and name not in ("plan", "default"):
        raise StoryError("Only the plan method follows beats. Leave out --method, or the beats.")
    if name != "default":
        return name
    if brief.beats:
        return "plan"
    # Another writer may plot better by itself, and an adapter was trained on the prompt of `draft`.
    is_default_writer = adapter is None and os.fspath(writer or DEFAULT_WRITER) == DEFAULT_WRITER
    return "arc" if is_default_writer and brief.age <= _MAX_ARC_AGE else "draft"


def check_method(name: str) -> None:
    if name not in (*METHODS, "default"):
        raise StoryError(f'There is no writing method "{name}". Choose one of: {", ".join(METHODS)}.')


@dataclass(frozen=True)
class Manuscript:
    """A story's text, before it is illustrated."""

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
    """Write a story. With `captions`, each page is about one, whatever the method. `critic` may be shared."""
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
    """Introduce on page 1 any character whose only sentence was dropped by the clean-up or the screen."""
    missing = [each for each in brief.cast if not mentions_name(each.name, " ".join(pages))]
    return [f"{pages[0]} {prompts.introduce_others(missing)}", *pages[1:]] if missing else pages


def choose_title(context: WritingContext, story: str) -> str:
    """Return the model's title if it is short, on topic and fit for a child, or else one from the premise."""
    brief, title = context.brief, context.generate_title(story).strip(' .*_"“”')
    is_plain = len(title.split()) <= _MAX_TITLE_WORDS and not re.search(r"[<>{}\[\]#*|]", title)
    on_topic = content_words(title) and keyword_recall(title, f"{brief.premise} {story}") >= 0.3
    if is_plain and on_topic and not find_unfit(title, brief.user_text):
        return title
    return title_from_premise(context.brief.premise)


def title_from_premise(premise: str) -> str:
    first_sentence = re.split(r"(?<=\w{3})[.!?]\s", prompts.as_sentence(premise))[0].rstrip(".")
    words = (textwrap.shorten(first_sentence, 60, placeholder="") or first_sentence[:60]).split()
    return " ".join(
        word if at and word in word_list("lower_case_in_titles") else word[0].upper() + word[1:]
        for at, word in enumerate(words)
    )
