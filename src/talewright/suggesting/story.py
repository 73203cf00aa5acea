"""A whole story by the loop: sentence, event, next event, sentence."""

import random
import re
from collections.abc import Callable

from talewright.errors import StoryError
from talewright.files.reading import StrPath
from talewright.reading.reader import read_pages
from talewright.runtime.engines import Engine
from talewright.runtime.progress import track
from talewright.story.paging import split_sentences
from talewright.suggesting.memory import Memory
from talewright.suggesting.planners import Pair, choose_pair, load_planners
from talewright.suggesting.steps import Planner, Realiser, Step, next_steps
from talewright.writing import prompts
from talewright.writing.brief import Brief
from talewright.writing.cast import has_cast
from talewright.writing.methods import Manuscript, title_from_premise

_SENTENCES_A_PAGE = 3
_SENTENCES_IN_MIND = 30
_TRIES = 3


def choose_story_planner(
    planner: StrPath | None, realiser: StrPath | None, brief: Brief, method: str, *, has_writer: bool
) -> Pair:
    if brief.beats or method != "default":
        raise StoryError("A planner makes its own plan. Leave out --beat and --method, or the planner.")
    pair = choose_pair("default" if planner is None else planner, realiser)
    if has_writer and not pair.uses_writer:
        raise StoryError(
            "These models use no writer. Leave out --writer and --adapter, or add --realiser lm."
        )
    return pair


def plan_story(pair: Pair, brief: Brief, title: str | None, open_writer: Callable[[], Engine]) -> Manuscript:
    with load_planners(pair, open_writer) as (planner, realiser):
        return _write_pages(planner, realiser, brief, title)


def _write_pages(planner: Planner, realiser: Realiser | None, brief: Brief, title: str | None) -> Manuscript:
    """The premise is the first sentence, and each new one is read again to plan the next."""
    title, chance = title or title_from_premise(brief.premise), random.Random(brief.seed)
    opening = prompts.as_sentence(brief.premise[:1].upper() + brief.premise[1:])
    if not has_cast(opening, brief):
        opening = f"{prompts.introduce_cast(brief.cast)} {opening}"
    told = split_sentences(opening)
    cast = tuple(member.character for member in read_pages([opening], brief.cast).cast)
    if not cast:
        raise StoryError("The premise has nobody to plan for. Say who does what in it, or give --cast.")
    pages, beats = [], []
    for number in track("Planning", range(brief.pages)):
        page, steps = [] if number else [opening], list[Step]()
        for _ in range(_SENTENCES_A_PAGE - len(page)):
            memory = Memory.of_reading(read_pages([" ".join(told[-_SENTENCES_IN_MIND:])], cast), title)
            step = _step(planner, realiser, memory, chance)
            follows_own = bool(steps) and steps[-1].event.subject == step.event.subject
            page.append(_with_pronoun(step, page[-1], memory) if follows_own else step.text)
            steps.append(step)
            told.append(step.text)
        pages.append(" ".join(page))
        beats.append("; ".join(step.plan for step in steps))
    return Manuscript(title, tuple(pages), tuple(beats))


def _step(planner: Planner, realiser: Realiser | None, memory: Memory, chance: random.Random) -> Step:
    for _ in range(_TRIES):
        # Left alone, a planner stays with whoever acted last, and the others never do anything.
        who = chance.choice([None, chance.choice(memory.characters)])
        if step := next(next_steps(planner, realiser, memory, who, chance.getrandbits(31)), None):
            return step
    raise StoryError("The planner ran out of things that could happen. Try another --seed, or fewer --pages.")


def _with_pronoun(step: Step, before: str, memory: Memory) -> str:
    """Say "She" for the one who has just acted, if nobody else could be meant."""
    for character in memory.cast:
        rivals = [each for each in memory.cast if each != character and each.pronouns == character.pronouns]
        is_clear = not any(each.name.casefold() in f"{before} {step.text}".casefold() for each in rivals)
        if (
            f"@{character.id}" == step.event.subject
            and character.pronouns in ("he", "she", "it")
            and is_clear
        ):
            name = rf"(?i)^{re.escape(character.name)}(?= (?!and\b))"
            return re.sub(name, character.pronouns.capitalize(), step.text)
    return step.text
