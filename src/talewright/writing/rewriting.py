"""Writing one page again: because the user asked, or because it is not fit for a child."""

import re
from collections.abc import Sequence

from talewright.errors import StoryError
from talewright.story.paging import split_sentences
from talewright.writing import faults, prompts
from talewright.writing.desk import CANDIDATES, Desk
from talewright.writing.names import is_named
from talewright.writing.pronouns import with_given_pronouns
from talewright.writing.readability import ease
from talewright.writing.safety import unfit_in
from talewright.writing.tidy import keep_sentences
from talewright.writing.words import key_words, likeness, share_kept, stem, with_relatives, words_of

_ROUNDS = 3
_PAGES_IN_MIND = 6
_ECHO_OF_TASK = re.compile(
    r"\b(?:rewrit\w+|short sentences|new words|year-old|same characters|change it like"
    r"|part of a story|this scene)\b",
    re.IGNORECASE,
)
_UNWANTED = re.compile(
    r"\b(?:less|fewer|no|not(?: so| as| too)?|without|remove|drop|take out|leave out|don['’]t \w+|too)\b"
    r"([^,.;]*?)(?=[,.;]|\b(?:and|but)\b|$)",
    re.IGNORECASE,
)


def read_note(note: str) -> tuple[str, list[str]]:
    """Return what a note asks for, and the words for what it wants less of."""
    unwanted = (word for clause in _UNWANTED.findall(note) for word in key_words(clause))
    return _UNWANTED.sub("", note), with_relatives(unwanted)


def rewrite(desk: Desk, pages: Sequence[str], index: int, note: str = "", photo: str = "") -> list[str]:
    """Return new versions of a page, best first. The same things happen, but for what the note changes.

    `photo` is the caption of the page's photo, if it has one.
    """
    brief, old = desk.brief, pages[index]
    wanted, unwanted = read_note(note)
    told = "\n\n".join(pages[:index])
    prompt = (
        f"Here is part of a story for a {brief.age}-year-old:\n\n{old or prompts.subject(brief)}\n\n"
        f"Rewrite it in new words, in about {max(len(split_sentences(old)), 2)} short sentences. "
        + (f"Change it like this: {prompts.as_sentence(note)} " if note else "")
        + (f"Keep to this scene: {prompts.as_sentence(photo)} " if photo else "")
        + "Keep the same characters."
    )
    names = [character.name for character in brief.cast if is_named(character.name, old)]
    tokens = round((min(len(words_of(old)), 300) * 1.4 + 30) * prompts.TOKENS_A_WORD)

    def merit(text: str) -> float:
        stems = set(map(stem, words_of(text)))
        return (
            3 * all(is_named(name, text) for name in names)
            + 2 * share_kept(wanted, text)
            - len(stems & set(map(stem, unwanted)))
            + share_kept(old, text)
            + 2 * share_kept(photo, text)
            - 2 * max(0, likeness(text, old) - 0.6)
        )

    for _ in range(_ROUNDS):
        replies = desk.carry_on("Writing the page", prompt, "", "", tokens, count=CANDIDATES, avoid=unwanted)
        stories = (keep_sentences(reply, lambda text: not _ECHO_OF_TASK.search(text)) for reply in replies)
        texts = (faults.without_repeats(story, before=told) for story in stories)
        fresh = [
            text for text in texts if text and text != old and not unfit_in(text, f"{brief.asked} {note}")
        ]
        if fresh:
            ranked = sorted(fresh, key=merit, reverse=True)
            mended = (with_given_pronouns(text, brief.cast, before=told) for text in ranked)
            keep = f"{prompts.subject(brief)} {note}"
            return list(dict.fromkeys(ease(text, brief.top_grade, keep=keep) for text in mended))
    raise StoryError(f"The writer found no fit new words for page {index + 1}. Try another --note or --seed.")


def screened(desk: Desk, pages: Sequence[str]) -> list[str]:
    """Return the pages with each unfit one written again."""
    fit = list(pages)
    for index, page in enumerate(fit):
        if kinds := unfit_in(page, desk.brief.asked):
            fit[index] = _fit_page(desk, fit[:index], page)
            if not fit[index]:
                raise StoryError(
                    f"The writer kept putting {kinds[0]} into page {index + 1}, which is unfit for a child. "
                    "Change the premise, or try another --seed."
                )
    return fit


def _fit_page(desk: Desk, before: list[str], page: str) -> str:
    """Go on from the last fit sentence, so that the model does not see what it should not repeat."""
    brief, sentences = desk.brief, split_sentences(page)
    first_unfit = next((at for at, text in enumerate(sentences) if unfit_in(text, brief.asked)), 0)
    kept = " ".join(sentences[:first_unfit])
    prompt = f"{prompts.story_prompt(brief)} Everyone is gentle and stays safe."
    so_far = "\n\n".join([*before[-_PAGES_IN_MIND:], kept]).strip()
    start = "" if so_far else prompts.opening(brief, naming_cast=True)
    names = [character.name for character in brief.cast if is_named(character.name, page)]
    for _ in range(_ROUNDS):
        for reply in desk.carry_on(
            "Writing a page again", prompt, so_far, start, 70, count=CANDIDATES, gap=" "
        ):
            new = split_sentences(faults.without_repeats(reply, before=so_far))
            text = " ".join([kept, *new[: max(len(sentences) - first_unfit, 2)]]).strip()
            keeps_cast = all(is_named(name, " ".join([*before, text])) for name in names)
            if new and keeps_cast and not unfit_in(text, brief.asked):
                return ease(text, brief.top_grade, keep=prompts.subject(brief))
    return keep_sentences(page, lambda sentence: not unfit_in(sentence, brief.asked))
