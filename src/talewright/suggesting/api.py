"""The function behind `talewright suggest`."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from talewright import registry
from talewright.drawing.looks.parsing import parse_character
from talewright.errors import StoryError
from talewright.files.drafts import read_draft
from talewright.files.language import warn_if_not_english
from talewright.files.reading import StrPath, check_typed
from talewright.reading.event_stories import CHARACTER_PREFIX, Tokens, tokenise
from talewright.reading.reader import read_pages
from talewright.reading.records import CastMember, Reading
from talewright.runtime.checkpoints import check_trained_by, require_checkpoint
from talewright.runtime.engines import Engine, open_engine
from talewright.story import Character
from talewright.suggesting.memory import Memory
from talewright.suggesting.planners import Pair, choose_pair, load_planners
from talewright.suggesting.replies import (
    next_speaker,
    replies_from_model,
    replies_from_writer,
    select_replies,
)
from talewright.suggesting.steps import MAX_SUGGESTIONS, Planner, Realiser, Suggestion, next_steps
from talewright.writing.brief import resolve_seed
from talewright.writing.cast import find_member, require_member
from talewright.writing.words import content_words

_DIALOGUE = "dialogue"
_DIALOGUE_METHODS = ("lm", *registry.PAPERS["dialogbert"][_DIALOGUE])


def suggest(
    draft: StrPath,
    *,
    reply: bool = False,
    character: str | None = None,
    method: str = "default",
    model: StrPath | None = None,
    realiser: StrPath | None = None,
    seed: int | None = None,
    writer: StrPath | None = None,
    writer_model: str | None = None,
    adapter: StrPath | None = None,
) -> list[Suggestion]:
    """Offer up to three things that could happen next, or with `reply` that a character might say.

    The arguments are those of `talewright suggest`.
    """
    check_typed(character=[character])
    seed = resolve_seed(seed)
    open_writer = partial(open_engine, writer, writer_model, adapter=adapter)
    if reply and realiser is not None:
        raise StoryError("A reply is not worded from an event. Leave out --realiser, or --reply.")
    pair = None if reply else pair_for(character, method, model, realiser)
    method = pair.planner.method if pair else _dialogue_method(method, model)
    if (writer or writer_model or adapter) and not (pair.uses_writer if pair else method == "lm"):
        remedy = "give --realiser lm" if pair else "--model"
        raise StoryError(
            f"The method {method} uses no writer. Leave out --writer and --adapter, or {remedy}."
        )
    source = read_draft(draft)
    story = "\n\n".join(source.pages).strip()
    if not story:
        raise StoryError(f"{draft} has no words yet. Write the start of the story first.")
    warn_if_not_english(story)
    cast = source.book.story.cast if source.book else ()
    if pair:
        return steps_after(source.pages, cast, source.title or "", character, pair, seed, open_writer)
    reading = read_pages(source.pages, cast)
    who = next_speaker(reading, character)
    if model is not None:
        lines = replies_from_model(
            registry.load(_DIALOGUE, method).load_dialogue_model(method, Path(model)), reading, seed
        )
    else:
        with closing(open_writer()) as engine:
            lines = replies_from_writer(engine, reading, story, who, seed)
    return select_replies(lines, reading, story, who)


def pair_for(
    character: str | None,
    method: str = "default",
    model: StrPath | None = None,
    realiser: StrPath | None = None,
) -> Pair:
    usual = "default" if character is None else "character"
    pair = choose_pair(
        Path(model) if model is not None else usual if method == "default" else method, realiser
    )
    if model is not None:
        check_trained_by(model, pair.planner.method, method)
    return pair


def steps_after(
    pages: Sequence[str],
    cast: Sequence[Character],
    title: str,
    character: str | None,
    pair: Pair,
    seed: int,
    open_writer: Callable[[], Engine],
) -> list[Suggestion]:
    memory, who, described = remember(pages, cast, title, character)
    with load_planners(pair, open_writer) as (planner, realiser):
        planner.warn_of_unknown(described)
        return offers(planner, realiser, memory, who, seed)


def _dialogue_method(name: str, model: StrPath | None) -> str:
    if name not in ("default", *_DIALOGUE_METHODS):
        raise StoryError(
            f'There is no dialogue method "{name}". Choose from: {", ".join(_DIALOGUE_METHODS)}.'
        )
    if model is None:
        if name not in ("default", "lm"):
            raise StoryError(
                f"Train {name} with `talewright train {name} --data PATH -o DIR`, and give --model DIR."
            )
        return "lm"
    refusal = f"{model} holds no trained dialogue model. A model that writes is given as --writer."
    trained = require_checkpoint(Path(model), [_DIALOGUE], refusal).recipe.method
    check_trained_by(model, trained, name)
    return trained


def remember(
    pages: Sequence[str], cast: Sequence[Character], title: str, character: str | None
) -> tuple[Memory, str | None, Tokens]:
    """Return the story's memory, the token of the character asked for, and any words given for them.

    `character` is a name in the cast, or "Name: description" for anyone.
    """
    reading = read_pages(pages, cast)
    if character is None:
        memory = Memory.of_reading(reading, title)
        if not (memory.cast or memory.outline.sentences):
            raise StoryError(
                "Nothing happens in this draft yet, and nobody is in it. Write a sentence such as "
                '"Mia found a kite", and try again.'
            )
        return memory, None, ()
    reading, member, words = _with_member(reading, character)
    memory, place = Memory.of_reading(reading, title), reading.cast.index(member)
    return memory, f"{CHARACTER_PREFIX}{place}", words


def offers(
    planner: Planner, realiser: Realiser | None, memory: Memory, who: str | None, seed: int
) -> list[Suggestion]:
    steps = list(islice(next_steps(planner, realiser, memory, who, seed), MAX_SUGGESTIONS))
    if not steps:
        raise StoryError("No new step that is fit for a child came of it. Try another --seed or --method.")
    portrait = planner.portrait(memory, who) if who else None
    return [Suggestion(event=step.event, text=step.text, why=step.why, character=portrait) for step in steps]


def _with_member(reading: Reading, character: str) -> tuple[Reading, CastMember, Tokens]:
    name, _, config = character.partition(":")
    if find_member(reading.cast, character) or not (words := tuple(content_words(config))):
        remedy = ' For someone new, add a description: "Rex: a grumpy old dog".'
        return reading, find_member(reading.cast, character) or require_member(reading.cast, name, remedy), ()
    known = find_member(reading.cast, name)
    with warnings.catch_warnings(action="ignore"):  # They are about what cannot be drawn.
        member = known or CastMember(**dict(parse_character(character, {each.id for each in reading.cast})))
    described = (*member.profile.described, *tokenise(" ".join(words)))
    member = member.model_copy(update={"profile": member.profile.model_copy(update={"described": described})})
    cast = [member if each is known else each for each in reading.cast] + ([] if known else [member])
    return reading.model_copy(update={"cast": tuple(cast)}), member, words
