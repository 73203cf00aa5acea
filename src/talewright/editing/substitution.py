"""Replacing a character's name, pronouns and gendered nouns in a text, with the verbs that agree."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from talewright.editing.agreement import form_of, verb_changes
from talewright.editing.mentions import CharacterMentions
from talewright.reading import cues
from talewright.reading.document import Word
from talewright.reading.inflection import PRONOUN_FORMS, is_gendered, match_case, noun_for_pronouns
from talewright.reading.lexicon import is_common_word
from talewright.reading.reader import analyse
from talewright.story import Character
from talewright.story.sentences import find_sentences

_OPENS_SPEECH = re.compile(r"(?:^|\s)[\"“‘«']$")


class _Replacement(NamedTuple):
    text: int
    start: int
    end: int
    words: str


def is_unnamed(character: Character) -> bool:
    """True for "the crab", who has no name."""
    return character.name.startswith("the ")


def is_named_for_its_kind(character: Character) -> bool:
    """True for "the crab", and for a crab who is called Crab."""
    return is_unnamed(character) or character.name.lower() == character.kind


def _name_pattern(who: Character) -> re.Pattern[str]:
    """Match a name or nickname, also shouted. "Little Mia" keeps its "Little"; "Mia Lopez" goes whole."""
    aliases = [alias for alias in who.aliases if not alias[:1].islower() and f" {who.name}" not in alias]
    names = sorted({who.name, *filter(None, aliases)}, key=len, reverse=True)
    spellings = (
        re.escape(spelling).replace(r"\ ", r"\s")
        for name in names
        for spelling in (name, name[0].upper() + name[1:], name.capitalize(), name.upper())
    )
    return re.compile(rf"(?<!\w)(?<!\w-)(?P<name>{'|'.join(spellings)})(?!\w)(?P<mark>(?<=s)['’](?= \w))?")


def replace_name(text: str, old: Character, name: str) -> str:
    """Change a name in a label or a description, which is not worth parsing."""
    return _name_pattern(old).sub(lambda found: _name_for(found, old, name), text)


def _name_for(found: re.Match[str], old: Character, name: str) -> str:
    was, before = found["name"], found.string[: found.start()]
    title, _, rest = old.name.partition(" ")
    if was == rest and is_gendered(title.lower()):
        name = name.split()[-1]  # "Lily" for Princess Lily is "Amir" for Prince Amir.
    elif was != old.name and was == title:
        name = name if name.startswith("the ") else name.split()[0]
    if was.isupper() and not old.name.isupper() and len(was) > 1:
        name = name.upper()
    elif name.startswith("the ") and (
        _OPENS_SPEECH.search(before)
        or any(each.start == found.start() for each in find_sentences(found.string))
    ):
        name = match_case("The", name)
    is_quoted = before.count("‘") > before.count("’") or re.search(r"(?<!\w)'\w", before + was)
    is_owner = found["mark"] and not is_quoted
    return name + (found["mark"] or "") + ("s" if is_owner and not name.endswith("s") else "")


class Substituter:
    """The texts are parsed at most once for a whole class, and not at all for most changes of name."""

    def __init__(self, texts: Sequence[str], cast: Sequence[Character], who: Character) -> None:
        self._texts, self._cast, self._who = texts, cast, who

    def substitute(self, new: Character) -> list[str]:
        swaps = [*self._names(new.name)] if new.name != self._who.name else []
        if new.pronouns != self._who.pronouns and new.pronouns in PRONOUN_FORMS:
            swaps += [*self._pronouns(new.pronouns), *self._nouns(new.pronouns)]
        texts = list(self._texts)
        # From the end, so that offsets hold; and of two that overlap, the one that was found first.
        for swap in sorted(_drop_overlaps(swaps), key=lambda swap: -swap.start):
            text = texts[swap.text]
            texts[swap.text] = text[: swap.start] + swap.words + text[swap.end :]
        return texts

    @cached_property
    def mentions(self) -> CharacterMentions:
        return CharacterMentions(analyse(self._texts, self._cast), self._who)

    def _names(self, name: str) -> Iterator[_Replacement]:
        who = self._who
        if is_named_for_its_kind(who) and not name.startswith("the "):
            yield from self._namings(name)
            if is_unnamed(who):
                return
        pattern = _name_pattern(who)
        # "Will you come?" is not about Will.
        is_a_word = is_common_word(who.name.lower()) or who.name.lower() in cues.AUXILIARIES
        for number, text in enumerate(self._texts):
            for found in pattern.finditer(text):
                if not is_a_word or self._is_a_name(number, found.start()):
                    yield _Replacement(number, *found.span(), _name_for(found, who, name))

    def _is_a_name(self, number: int, start: int) -> bool:
        words = (word for word in self._words_of[number] if word.start <= start < word.end)
        return any(word.is_name or word.tag.startswith("NN") for word in words)

    @cached_property
    def _words_of(self) -> dict[int, list[Word]]:
        words = defaultdict(list)
        for word in self.mentions.words:
            words[word.sent.page].append(word)
        return words

    def _namings(self, name: str) -> Iterator[_Replacement]:
        """Name "a crab" where it is brought in, and put the name for "the little crab" after that."""
        is_named = False
        for word in self.mentions.words:
            if not (word.is_noun and self.mentions.refers_to(word) and word.dep != "compound"):
                continue
            # "Kim was the king of the jungle" says what they are.
            article = None if word.dep == "attr" and is_named else word.child("det")
            if article and article.lower == "the":
                yield _Replacement(word.sent.page, article.start, word.end, name)
            elif article and not is_named and word.lower_at(1) != "'s":
                yield _Replacement(word.sent.page, word.end, word.end, f" named {name}")
            is_named = True

    def _pronouns(self, new: str) -> Iterator[_Replacement]:
        old = self.mentions.pronouns
        if old not in PRONOUN_FORMS or old == new:
            return
        for word in filter(self.mentions.is_own_pronoun, self.mentions.words):
            form = form_of(word, old)
            yield self._replace(word, getattr(PRONOUN_FORMS[new], form))
            if form == "subject" and "they" in (old, new):
                changes = verb_changes(word, self.mentions.analysis.clauses, to_they=new == "they")
                yield from (self._replace(verb, text) for verb, text in changes)

    def _nouns(self, pronouns: str) -> Iterator[_Replacement]:
        for word in self.mentions.words:
            if word.is_name and self.mentions.refers_to(word) and word.text not in self._who.name:
                title = word.text.partition(" ")[0]
                yield self._replace(word, noun_for_pronouns(title.lower(), pronouns), len(title))
            elif is_gendered(word.lower) and self.mentions.is_called(word):
                yield self._replace(word, noun_for_pronouns(word.lower, pronouns))

    def _replace(self, word: Word, new: str, length: int | None = None) -> _Replacement:
        end = word.start + (length or len(word.text))
        old = self._texts[word.sent.page][word.start : end]
        if new == old.lower():
            new = old
        elif new.startswith("'"):
            new = old[0] + (new[1:].upper() if old.isupper() else new[1:])
        else:
            new = match_case(old, new)
        return _Replacement(word.sent.page, word.start, end, new)


def _drop_overlaps(swaps: Sequence[_Replacement]) -> Iterator[_Replacement]:
    taken: defaultdict[int, list[_Replacement]] = defaultdict(list)
    for swap in swaps:
        if all(swap.end <= other.start or other.end <= swap.start for other in taken[swap.text]):
            taken[swap.text].append(swap)
            yield swap
