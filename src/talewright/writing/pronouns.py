"""Keeping the model to the pronouns that the user gave."""

import re
from collections.abc import Iterator, Sequence

from talewright.drawing.looks.kinds import art_of, person_of, species_of
from talewright.story import Character
from talewright.story.sentences import find_sentences
from talewright.writing.names import is_named
from talewright.writing.words import listed, words_of

_FORMS = {"he": ("he", "him", "his", "himself"), "she": ("she", "her", "hers", "herself")}
_SUBJECT_FORM = {form: subject for subject, forms in _FORMS.items() for form in forms}
_GENDERED = re.compile(rf"\b(?:{'|'.join(_SUBJECT_FORM)})\b", re.IGNORECASE)
_SPEECH = re.compile(r'"[^"]*"|“[^”]*”')
_REFLEXIVE = {"he": "himself", "she": "herself", "they": "themself", "it": "itself"}


def unused_pronouns(cast: Sequence[Character], premise: str) -> list[str]:
    """Return the forms of "he" and "she" to shun, where the model's habit would misgender someone."""
    if not any(goes_against_habit(character) for character in cast):
        return []
    people = [person_of(word) for word in words_of(premise) if word not in {c.kind for c in cast}]
    wanted = {character.pronouns for character in cast} | {person.pronouns for person in people if person}
    return [form for form, subject in _SUBJECT_FORM.items() if subject not in wanted]


def goes_against_habit(character: Character) -> bool:
    """Tell whether the model could not guess the pronouns from the character's kind."""
    person = person_of(character.kind or "")
    return character.pronouns not in (None, person.pronouns if person else None)


def misgenderings(text: str, cast: Sequence[Character]) -> Iterator[tuple[re.Match[str], Character]]:
    """Yield each "he" or "she" that can only mean one of the cast, whose pronouns it is not."""
    narration = _SPEECH.sub(lambda speech: " " * len(speech[0]), text)
    latest: list[Character] = []
    for sentence in find_sentences(text):
        for pronoun in _GENDERED.finditer(narration, sentence.start, sentence.end):
            named = [
                each for each in cast if is_named(each.name, narration[sentence.start : pronoun.start()])
            ]
            meant = (named or latest)[:1]
            subject = _SUBJECT_FORM[pronoun[0].lower()]
            if meant and meant[0].pronouns and not _fits_anyone(subject, text[: sentence.end], cast):
                yield pronoun, meant[0]
        latest = [
            each for each in cast if is_named(each.name, narration[sentence.start : sentence.end])
        ] or latest


def with_given_pronouns(text: str, cast: Sequence[Character], before: str = "") -> str:
    """Put the name in place of a wrong pronoun: unlike another pronoun, it leaves the verbs right."""
    start = len(before) + 2
    text = f"{before}\n\n{text}"
    for pronoun, character in reversed(list(misgenderings(text, cast))):
        if pronoun.start() < start:
            break
        form, rest = pronoun[0].lower(), text[pronoun.end() :]
        following = re.match(r" (\w+)", rest)
        owns = form in ("his", "hers") or (
            form == "her" and following and following[1] not in listed("after_her")
        )
        if form.endswith("self"):
            right = _REFLEXIVE.get(character.pronouns or "", character.name)
        else:
            right = f"{character.name}'s" if owns else character.name
        text = text[: pronoun.start()] + right + rest
    return text[start:]


def _fits_anyone(subject: str, text: str, cast: Sequence[Character]) -> bool:
    """Tell whether anyone met so far could be the "he" or "she"."""
    met = [character for character in cast if is_named(character.name, text)]
    if any(character.pronouns in (None, subject) for character in met):
        return True
    known = {word for character in cast for word in words_of(f"{character.name} {character.kind or 'child'}")}
    names = {name.lower() for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text)}
    for word in set(re.findall(r"[a-z]+", text.lower())) - known:
        if person := person_of(word):
            if person.pronouns in (None, subject):
                return True
        elif word in names or species_of(word) or ((art := art_of(word)) and art.face):
            return True
    return False
