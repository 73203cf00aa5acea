"""One story along a row of photos: each page tells what its photo shows, and follows from the last."""

import re
from collections.abc import Sequence

from talewright.story.paging import split_sentences
from talewright.story.phrases import joined
from talewright.writing import faults, prompts
from talewright.writing.brief import Brief
from talewright.writing.desk import Desk
from talewright.writing.pronouns import with_given_pronouns
from talewright.writing.readability import ease
from talewright.writing.safety import unfit_in
from talewright.writing.tidy import keep_sentences
from talewright.writing.words import share_kept, words_of

DEFAULT_PREMISE = "Our day"

_PAGES_IN_MIND = 6
_SENTENCES = 3
_TURNS = ("Next,", "Then", "After that,", "Later,", "Soon")
_SHUNNED = ("photo", "picture", "image", "named", "background")
_TALK_OF_THE_TASK = re.compile(r"\b(?:photo(?:graph)?s?|images?|pages?|sentences?|year-old)\b", re.IGNORECASE)
_ORDER = re.compile(
    r"^(?:please )?(?:make|write|create) (?:me |us )?an? (?:\w+ ){0,2}(?:of|about|from) ", re.I
)


def subject_of(premise: str) -> str:
    """Return "our day at the zoo" for "Make a book of our day at the zoo"."""
    return _ORDER.sub("", premise.strip()) or DEFAULT_PREMISE


def write_photos(desk: Desk, captions: Sequence[str]) -> list[str]:
    pages: list[str] = []
    for _ in captions:
        pages.append(_page(desk, captions, pages))
    return pages


def _teller(brief: Brief) -> str | None:
    """Return who does the seeing, unless that is someone in the premise."""
    if brief.cast:
        return joined([each.name for each in brief.cast[:3]])
    words = set(words_of(brief.premise))
    return "we" if words & {"we", "our", "us"} else "I" if words & {"i", "my", "me"} else None


def _page(desk: Desk, captions: Sequence[str], pages: Sequence[str]) -> str:
    brief, index, teller = desk.brief, len(pages), _teller(desk.brief)
    caption, is_last = prompts.as_sentence(captions[index]), index == len(captions) - 1
    prompt = (
        f"Write a story for a {brief.age}-year-old about this: {prompts.subject(brief)}\n\n"
        "For each scene, tell the next part of the story in three short sentences with easy words, in the "
        "past tense. Keep to what is in the scene. Include dialogue. The last scene has a happy ending."
    )
    # The window moves in whole steps, so that most pages share their start with the page before.
    first = max(0, index - 2) // _PAGES_IN_MIND * _PAGES_IN_MIND
    so_far = "".join(
        f"Scene {at + 1}: {prompts.as_sentence(captions[at])}\nStory: {pages[at]}\n\n"
        for at in range(first, index)
    )
    heading = "Last scene" if is_last and index else f"Scene {index + 1}"
    turn = "One day," if not index else "At last," if is_last else _TURNS[(index - 1) % len(_TURNS)]
    replies = desk.carry_on(
        f"Writing page {index + 1}",
        prompt,
        f"{so_far}{heading}: {caption}\nStory:",
        f"{turn} {teller}" if teller and (index in (0, len(captions) - 1) or not brief.cast) else turn,
        round(1.6 * brief.words_a_page * prompts.TOKENS_A_WORD),
        count=desk.candidates,
        gap=" ",
        stop=("\n",),
        avoid=_SHUNNED,
    )
    told = "\n\n".join(pages)

    def finished(reply: str) -> str:
        story = keep_sentences(reply, lambda sentence: not _TALK_OF_THE_TASK.search(sentence))
        return " ".join(split_sentences(faults.without_repeats(story, before=told))[: _SENTENCES + is_last])

    def merit(text: str) -> float:
        kept = share_kept(caption, text)
        return (
            2 * (kept > 0)
            + min(kept, 0.7)
            + min(len(split_sentences(text)), _SENTENCES) / 4
            + (0.7 if is_last else -0.1) * faults.sounds_settled(text)
            + 0.5 * (not index) * share_kept(brief.premise, text)
        )

    texts = [text for text in map(finished, replies) if text and not unfit_in(text, brief.asked)]
    best = with_given_pronouns(max(texts, key=merit, default=caption), brief.cast, before=told)
    return ease(best, brief.top_grade, keep=f"{prompts.subject(brief)} {caption}")
