"""A story as turns: whenever a character acts, what came before and what is known of them by then."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from talewright.papers.event2event.lessons import TENSES
from talewright.reading.event_stories import (
    EMPTY_SLOT,
    EventSentence,
    EventStory,
    Tokens,
    character_index,
    renumber_characters,
    tokenise,
)

LONGEST = 24

_VERBS_REMEMBERED = 24
_TITLE_TOKENS = 8


class Profile(NamedTuple):
    """Only what the story has shown so far, since the whole of it would give the next verb away."""

    described: Tokens = ()
    does: Tokens = ()
    undergoes: Tokens = ()


class Turn(NamedTuple):
    """Whoever acts is <CHAR>0, and the others are numbered as they come."""

    title: Tokens
    """With the story's tense."""
    before: tuple[Tokens, ...]
    """The last sentences."""
    last_event: Tokens
    profile: Profile
    met: tuple[str, ...]
    """The characters' tokens in the outline, as far as the turn's start."""
    event: Tokens
    sentence: Tokens
    at: int
    """How many tellings came before."""

    @property
    def context(self) -> Tokens:
        return tuple(token for sentence in self.before for token in (*sentence, "."))

    @property
    def verb(self) -> str:
        return self.event[1]


def turns_of(story: EventStory, context: int) -> Iterator[Turn]:
    """`context` is the most tokens of the story so far that a turn holds."""
    title = (TENSES[story.past], *tokenise(story.title)[:_TITLE_TOKENS])
    does, undergoes = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    seen: set[str] = set()
    for at, telling in enumerate(story.sentences):
        actor = telling.events[0][0]
        if (place := character_index(actor)) is not None:
            role, met = story.cast[place], [actor]
            described = (
                *role.kind,
                *filter(None, [role.pronouns]),
                *(w for w in role.described if w in seen),
            )
            recent = (tuple(verbs[actor][-_VERBS_REMEMBERED:]) for verbs in (does, undergoes))
            before = tuple(
                renumber_characters(sentence, met) for sentence in _last_sentences(story, at, context)
            )
            last_event = renumber_characters(story.sentences[at - 1].events[0], met) if at else ()
            known = tuple(met)
            event, sentence = (
                renumber_characters(part, met) for part in (telling.events[0], _bare(telling.numbered))
            )
            yield Turn(
                title, before, last_event, Profile(described, *recent), known, event, sentence[:LONGEST], at
            )
        seen.update(telling.numbered)
        for subject, verb, target, _ in telling.events:
            does[subject].append(verb)
            undergoes[target].append(verb)


def turn_after(story: EventStory, actor: str, context: int) -> Turn:
    """Return the turn that would follow the story. By now all that describes the actor is known."""
    blank = EventSentence("", (), (), ((actor, EMPTY_SLOT, EMPTY_SLOT, EMPTY_SLOT),), ())
    *_, turn = turns_of(story.model_copy(update={"sentences": (*story.sentences, blank)}), context)
    described = (*turn.profile.described, *story.cast[character_index(actor) or 0].described)
    return turn._replace(profile=turn.profile._replace(described=tuple(dict.fromkeys(described))))


def tokens_in(stories: Sequence[EventStory]) -> Iterator[str]:
    for telling in chain.from_iterable(story.sentences for story in stories):
        yield from renumber_characters(dict.fromkeys([*telling.numbered, *telling.events[0]]), [])
    for story in stories:
        yield from (word for role in story.cast for word in (*role.kind, role.pronouns or EMPTY_SLOT))


def _last_sentences(story: EventStory, at: int, room: int) -> list[Tokens]:
    sentences: list[Tokens] = []
    while at and room > 1:
        at -= 1
        sentences.insert(0, _bare(story.sentences[at].numbered)[1 - room :])
        room -= len(sentences[0]) + 1
    return sentences


def _bare(sentence: Tokens) -> Tokens:
    return sentence[:-1] if sentence[-1:] == (".",) else sentence
