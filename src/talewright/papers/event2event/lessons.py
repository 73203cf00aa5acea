"""Rows of tokens as a model meets them: with a fixed vocabulary, and stand-ins for the words outside it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from talewright.reading.event_stories import CHARACTER_PREFIX, EMPTY_SLOT, EventStory, Tokens
from talewright.reading.inflection import past_tense, present_participle, singular_verb
from talewright.research.layers.vocabulary import EOS, Vocabulary

ANY, ENDING = "[ANY]", "[SEP]"
NEVER = -np.inf
Wishes = Mapping[str, float]
"""What to add to the log-probability of some tokens. ANY is for all the others, and ENDING for the end."""

TENSES = ("<PRESENT>", "<PAST>")
CHARACTERS = tuple(f"{CHARACTER_PREFIX}{number}" for number in range(8))

_FORMS: dict[str, Callable[[str], str]] = {
    "": str,
    "+s": singular_verb,
    "+ed": past_tense,
    "+ing": present_participle,
}
_STOOD_IN_FOR = 4
STAND_INS = tuple(f"<WORD>{number}{form}" for number in range(_STOOD_IN_FOR) for form in _FORMS)


class Lesson(NamedTuple):
    source: Tokens
    target: Tokens = ()
    prefix: Tokens = ()


def vocabulary_of(tokens: Iterable[str], size: int, always: Iterable[str] = ()) -> Vocabulary:
    fixed = dict.fromkeys([EMPTY_SLOT, *TENSES, *CHARACTERS, *STAND_INS, *always])
    return Vocabulary(
        [*fixed, *Vocabulary.from_tokens((token for token in tokens if token not in fixed), size).words]
    )


def with_stand_ins(lesson: Lesson, is_known: Callable[[str], bool]) -> tuple[Lesson, dict[str, str]]:
    """Number the source's last few unknown words, in any inflection. Also return what each stands for."""
    unknown = dict.fromkeys(token for token in reversed(lesson.source) if not is_known(token))
    meanings = {
        f"<WORD>{number}{form}": inflect(word)
        for number, word in zip(range(_STOOD_IN_FOR), unknown, strict=False)
        for form, inflect in _FORMS.items()
    }
    by_length = sorted(meanings, key=len, reverse=True)  # Where two forms are alike, the plain one wins.
    stand_ins = {meanings[stand_in]: stand_in for stand_in in by_length}
    return Lesson(*(swapped(part, stand_ins) for part in lesson)), meanings


def swapped(tokens: Iterable[str], swaps: Mapping[str, str]) -> Tokens:
    return tuple(swaps.get(token, token) for token in tokens)


def by_number(met: Iterable[str]) -> dict[str, str]:
    """Return the swaps that undo `renumbered`."""
    return {f"{CHARACTER_PREFIX}{number}": token for number, token in enumerate(met)}


def leaning_of(wishes: Wishes, vocabulary: Vocabulary) -> NDArray[np.float32]:
    row = np.full(len(vocabulary), wishes.get(ANY, 0), np.float32)
    known = [token for token in wishes if token in vocabulary]
    row[vocabulary.to_ids(known)] = [wishes[token] for token in known]
    row[EOS] = wishes.get(ENDING, row[EOS])
    return row


def placeholders(vocabulary: Vocabulary) -> dict[str, float]:
    """Return wishes that forbid every token which means nothing until a story fills it."""
    return {token: NEVER for token in vocabulary.words if token.startswith("<")}


def usual_words(stories: Iterable[EventStory]) -> dict[str, str]:
    """Return the commonest word of each WordNet or VerbNet class, for a story that has none of its own."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for telling in (telling for story in stories for telling in story.sentences):
        for general, event in zip(telling.generalised_events, telling.events, strict=True):
            for kind, word in zip(general, event, strict=True):
                if kind != word and not kind.startswith("<"):
                    seen[kind][word] += 1
    return {kind: words.most_common(1)[0][0] for kind, words in seen.items()}
