"""The method that plans a beat for each page, then writes the pages in order."""

import re

from talewright.story.paging import split_sentences
from talewright.writing import faults, prompts
from talewright.writing.desk import Desk
from talewright.writing.names import has_cast
from talewright.writing.pronouns import with_given_pronouns
from talewright.writing.readability import ease
from talewright.writing.safety import unfit_in
from talewright.writing.tidy import tidy
from talewright.writing.words import share_kept

_PAGES_IN_MIND = 8
_STEPS_AT_ONCE = 12


def plan_beats(desk: Desk) -> list[str]:
    """Return one sentence for each page. The first is the premise, which keeps the rest from drifting."""
    brief = desk.brief
    prompt = (
        f"Plan a story for a {brief.age}-year-old about this: {prompts.subject(brief)}\n\n"
        f"List what happens in {brief.pages} numbered steps, one short sentence each. "
        f"Step 1 shows the trouble. In step {brief.pages} it is put right."
    )
    beats = [prompts.as_sentence(brief.premise)]
    while (missing := brief.pages - len(beats)) > 0:
        numbered = [f"{number}. {beat}" for number, beat in enumerate(beats, 1)][-_STEPS_AT_ONCE:]
        steps = min(missing, _STEPS_AT_ONCE)
        opening = "\n".join([*numbered, f"{len(beats) + 1}."])
        stop = ("\n\n", f"\n{len(beats) + steps + 1}.")
        replies = desk.ask("Planning", prompt, opening, 32 * steps, count=desk.candidates, stop=stop)
        plans = [_steps(reply.removeprefix(opening), brief.premise)[:steps] for reply in replies]
        best = max(plans, key=lambda plan: (len(plan), share_kept(brief.premise, " ".join(plan))))
        beats += best or ["The story goes on."]
    return beats


def write_beats(desk: Desk, beats: list[str]) -> list[str]:
    """Write each page after those before it, so that nobody is introduced twice."""
    pages: list[str] = []
    for beat in beats:
        page = _page(desk, beats, pages, "" if pages else prompts.opening(desk.brief))
        if not pages and not has_cast(page, desk.brief):
            page = _page(desk, beats, pages, prompts.opening(desk.brief, naming_cast=True))
        pages.append(page or prompts.as_sentence(beat[0].upper() + beat[1:]))
    return pages


def _steps(reply: str, premise: str) -> list[str]:
    steps = (tidy(re.sub(r"^\s*\d+\.", "", line)) for line in reply.splitlines())
    return [step for step in steps if step and not unfit_in(step, premise)]


def _page(desk: Desk, beats: list[str], pages: list[str], start: str) -> str:
    brief, index = desk.brief, len(pages)
    # The window moves in whole steps, so that most pages share their prompt with the page before.
    first = max(0, index - 2) // _PAGES_IN_MIND * _PAGES_IN_MIND
    outline = list(enumerate(beats, 1))[first : first + _PAGES_IN_MIND + 4]
    prompt = (
        f"Write a picture book for a {brief.age}-year-old about this: {prompts.subject(brief)}\n\n"
        + "".join(f"Page {number} is about: {beat}\n" for number, beat in outline)
        + "\nWrite each page as three short sentences in easy words, in the past tense. Include dialogue."
    )
    so_far = "".join(f"Page {number}: {text}\n\n" for number, text in list(enumerate(pages, 1))[first:])
    tokens = round(2 * brief.words_a_page * prompts.TOKENS_A_WORD)
    label = f"Writing page {index + 1}"
    told = "\n\n".join(pages)
    replies = desk.carry_on(
        label,
        prompt,
        f"{so_far}Page {index + 1}:",
        start,
        tokens,
        count=desk.candidates,
        gap=" ",
        stop=("\n",),
    )
    texts = [text for reply in replies if (text := faults.without_repeats(reply, before=told))]

    def merit(text: str) -> tuple[bool, bool, float]:
        cast_met = bool(pages) or has_cast(text, brief)
        fullness = min(len(split_sentences(text)), 3) / 6
        return cast_met, not unfit_in(text, brief.asked), share_kept(beats[index], text) + fullness

    best = with_given_pronouns(max(texts, key=merit, default=""), brief.cast, before=told)
    return ease(best, brief.top_grade, keep=prompts.subject(brief))
