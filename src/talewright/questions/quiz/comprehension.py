"""Comprehension questions: a clause that the narrator states, with one part taken out.

A question is kept only if nothing else in the story would answer it differently.
"""

import re
from collections.abc import Container, Iterable, Iterator

from talewright.questions.quiz.items import Item
from talewright.questions.quiz.phrases import is_solid, phrase_of, text_of, words_under
from talewright.questions.quiz.recalling import gaps, orders
from talewright.reading import cues
from talewright.reading.analysis import Analysis, analyse
from talewright.reading.english import after_she
from talewright.reading.events import complements, participants
from talewright.reading.syntax.clauses import Clause
from talewright.reading.syntax.words import Word
from talewright.story import Story
from talewright.story.phrases import joined

_PLACES = ("in", "on", "under", "behind", "at", "near", "beside", "inside", "into", "onto", "over", "by")
_FEELINGS = cues.MOODS | {"excited", "tired", "upset", "nervous", "glad", "surprised", "frightened", "hungry"}
_ASKS_NOTHING = (
    cues.LINKING | cues.SPEAKING | {"have", "do", "let", "try", "start", "keep", "use", "give", "show"}
)
_GOING_OR_STAYING = (cues.TRAVELLING - {"get"}) | {
    "live",
    "sit",
    "hide",
    "sleep",
    "swim",
    "jump",
    "climb",
    "land",
}
_DOUBTS = {
    "if",
    "almost",
    "nearly",
    "hardly",
    "never",
    "maybe",
    "perhaps",
    "dream",
    "dreamed",
    "dreamt",
    "or",
    "?",
}


_OWN_WORDS = {"i", "me", "my", "we", "us", "our"}
_MADE = {"song", "letter", "story", "game", "gift", "present", "noise", "sound", "voice", "prize", "race"}
_NARRATOR = "the storyteller"

Asked = tuple[str, str, str, float]
"""Its kind, the question, the answer, and how good a question of that kind is."""


def about_the_words(story: Story) -> Iterator[Item]:
    analysis = analyse([page.text for page in story.pages], story.cast)
    for clause in analysis.clauses.values():
        line = clause.verb.line
        for kind, question, answer, merit in _Statement(clause, analysis).questions():
            yield Item(question, answer, line.page + 1, kind, merit, " ".join(line.text.split()))
    yield from gaps(analysis.lines)
    yield from orders(analysis.lines)


class _Statement:
    def __init__(self, clause: Clause, analysis: Analysis) -> None:
        self._clause, self._verb, self._analysis = clause, clause.verb, analysis
        self._doers = participants(clause.subjects)

    def questions(self) -> Iterator[Asked]:
        verb = self._verb
        if not (self._is_stated() and (name := self._name())):
            return
        do = "did" if verb.tag == "VBD" else "does" if verb.tag == "VBZ" or name == _NARRATOR else "do"
        if verb.lemma in ("be", "feel"):
            yield from self._about_feeling(name, do)
        elif verb.lemma in cues.SPEAKING:
            yield from self._about_speech(name)
        elif verb.lemma not in _ASKS_NOTHING:
            yield from self._about_deed(name, do)

    def _is_stated(self) -> bool:
        """The narrator says outright that it happens."""
        clause, verb = self._clause, self._verb
        words = {word.lower for word in verb.line.words if not word.speech}
        return (
            (clause.mode, clause.negated, verb.speech, clause.stated) == ("happens", False, None, True)
            and (not clause.passive and not verb.child("aux", "auxpass"))
            and verb.tag in ("VBD", "VBZ", "VBP")
            and verb.first_conjunct().head is verb.first_conjunct()
            and not words & _DOUBTS
        )

    def _name(self) -> str | None:
        """Return who acts, if the text leaves no doubt."""
        if not all(word.entity and word.entity.id and self._is_sure(word) for word in self._clause.subjects):
            return None
        names = [_called(word) for word in self._clause.subjects]
        return joined(list(map(str, names))) if 0 < len(names) <= 2 and all(names) else None

    def _is_sure(self, word: Word) -> bool:
        assert word.entity
        if not word.is_pronoun or word.lower == "i":
            return True
        # Of those spoken of lately, nobody else could be "she".
        lines = self._analysis.lines[max(word.line.index - 2, 0) : word.line.index + 1]
        near = {each.entity for line in lines for each in line.words if each.entity and each.entity.alive}
        rivals = [each for each in near if each is not word.entity and each.pronoun in (None, word.lower)]
        is_named = any(each.entity is word.entity and each.is_name for line in lines for each in line.words)
        return word.lower in ("he", "she") and is_named and not rivals

    def _rivals(self, verbs: Container[str]) -> list[Clause]:
        """Return the story's other clauses with such a verb."""
        return [
            each
            for each in self._analysis.clauses.values()
            if each.verb.lemma in verbs and each is not self._clause
        ]

    def _by_same_doer(self, clauses: Iterable[Clause]) -> list[Clause]:
        """One whose doer is not known may be theirs too."""
        return [
            each
            for each in clauses
            if set(participants(each.subjects)) & set(self._doers)
            or all(word.is_pronoun for word in each.subjects)
        ]

    def _about_feeling(self, name: str, do: str) -> Iterator[Asked]:
        feelings = complements(self._clause)
        if not feelings or not all(word.lower in _FEELINGS for word in feelings):
            return
        answer, page = joined([word.lower for word in feelings]), self._verb.line.page
        if (reason := self._reason()) and (words := phrase_of(feelings[0])):
            yield "why", f"Why {do} {name} feel {words}?", reason, 2
        others = [each for each in self._rivals(cues.LINKING) if each.verb.line.page == page]
        if not any(
            word.tag.startswith(("JJ", "VBN"))
            for each in self._by_same_doer(others)
            for word in complements(each)
        ):
            yield "feeling", f"How {do} {name} feel on page {page + 1}?", answer, 1.5

    def _about_speech(self, name: str) -> Iterator[Asked]:
        line = self._verb.line
        speeches = {word.speech for word in line.words if word.speech}
        speech = speeches.pop() if len(speeches) == 1 else None
        if not speech or [speech.speaker] != self._doers or self._verb.lemma in cues.THINKING:
            return
        words = " ".join(speech.text.split()).removesuffix(",").removesuffix(".").strip()
        times = sum(
            words.casefold() in " ".join(each.text.casefold().split()) for each in self._analysis.speeches
        )
        is_whole = (
            words in " ".join(line.text.split()) and not words[:1].islower() and words[-1:] not in ".…-—"
        )
        if times == 1 and is_whole and 3 <= len(words.split()) <= 12 and self._has_choice_of_doer(words):
            said = "said" if self._verb.tag == "VBD" else "says"
            yield "who said", f"Who {said}, “{words}”{'?' * (words[-1] != '?')}", name, 0.5

    def _about_deed(self, name: str, do: str) -> Iterator[Asked]:
        verb = self._verb
        if verb.child("xcomp", "ccomp", "dative", "oprd", "acomp") or len(verb.children_by("dobj")) > 1:
            return
        thing, place = verb.child("dobj"), self._place()
        what, where = phrase_of(thing, before=place), phrase_of(place)
        if thing and not (what and (is_solid(thing) or participants([thing]) or thing.lemma in _MADE)):
            return
        others = [
            phrase_of(each)
            for each in verb.children_by("prep")
            if each is not place and each.index > verb.index
        ]
        if not all(others) or len(others) > 1:
            return
        particle = phrase_of(verb.child("prt"))
        same = self._rivals({verb.lemma})
        done_to_it = [each for each in same if not thing or _may_be(each.objects, thing)]

        def asked(rivals: list[Clause], *words: str | None) -> Iterator[str]:
            """Name the page if another page has another answer. If this one has, there is no question."""
            pages, text = {each.verb.line.page for each in rivals}, " ".join(filter(None, [*words, *others]))
            if verb.line.page not in pages:
                yield f"On page {verb.line.page + 1}, {text[0].lower()}{text[1:]}?" if pages else f"{text}?"

        if reason := self._reason():
            for question in asked([], "Why", do, name, verb.lemma, particle, what, where):
                yield "why", question, reason, 2
        if thing and what and not participants([thing]):
            for question in asked(self._by_same_doer(same), "What", do, name, verb.lemma, particle, where):
                yield "what", question, what, 1.2 + 0.2 * bool(where)
        if where and not others and (what or verb.lemma in _GOING_OR_STAYING):
            for question in asked(
                self._by_same_doer(done_to_it), "Where", do, name, verb.lemma, particle, what
            ):
                yield "where", question, where, 1
        does = after_she(verb.lemma) if verb.tag == "VBP" else verb.lower
        for question in asked(done_to_it, "Who", does, particle, what, where) if what or where else ():
            if self._has_choice_of_doer(question):
                yield "who", question, name, 0.6 + 0.2 * bool(what and where)

    def _has_choice_of_doer(self, question: str) -> bool:
        names = (re.escape(each.name) for each in self._doers)
        return len(self._analysis.cast) > 1 and not any(
            re.search(rf"\b{name}\b", question, re.I) for name in names
        )

    def _place(self) -> Word | None:
        going = ("to",) if self._verb.lemma in _GOING_OR_STAYING else ()
        if self._verb.lemma in cues.PERCEIVING | cues.GESTURES and not self._verb.child("dobj"):
            return None  # "looked at the sky" and "waved at the bus" say nothing of where.
        # The parser may hang "under the tree" on the kite that is found there.
        things = self._verb.children_by("dobj") if self._verb.lemma in cues.PUTTING else []
        for word in (each for head in (self._verb, *things) for each in head.children_by("prep")):
            landmark = word.child("pobj")
            if word.lower in _PLACES + going and landmark and is_solid(landmark):
                return word
        return None

    def _reason(self) -> str | None:
        for clause in self._verb.children_by("advcl"):
            mark = clause.child("mark")
            if (
                mark
                and mark.lower == "because"
                and not self._by_same_doer(self._rivals({self._verb.lemma} - cues.LINKING))
            ):
                words = words_under(clause)
                return None if {each.lower for each in words} & _OWN_WORDS else text_of(words, most=16)
        return None


def _may_be(objects: list[Word], thing: Word) -> bool:
    return not objects or any(
        not each.is_noun or each.is_name or each.lemma == thing.lemma for each in objects
    )


def _called(subject: Word) -> str | None:
    """Return the story's own words for someone, unless they are such as "a wolf" or "her husband"."""
    if subject.is_pronoun:
        return _NARRATOR if subject.lower == "i" else subject.entity.name if subject.entity else None
    words = words_under(subject, ("relcl", "acl", "appos", "prep", "conj", "cc", "punct"))
    is_definite = words[0].lower == "the" or words[0].is_name
    return text_of(words, 4) if is_definite and subject.lower not in cues.NOT_THINGS else None
