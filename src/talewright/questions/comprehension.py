"""Comprehension questions: a clause that the narrator states, with one part taken out.

A question is kept only if nothing else in the story would answer it differently.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

from talewright.drawing.art import find_art
from talewright.questions.answers import QuizItem
from talewright.reading import cues
from talewright.reading.document import ParsedSentence, Word
from talewright.reading.events import complements, participants
from talewright.reading.inflection import singular_verb
from talewright.reading.lexicon import noun_class
from talewright.reading.reader import Analysis, analyse
from talewright.reading.syntax.clauses import Clause
from talewright.story import Story
from talewright.story.phrases import join_with_and

_PLACE_PREPOSITIONS = (
    "in",
    "on",
    "under",
    "behind",
    "at",
    "near",
    "beside",
    "inside",
    "into",
    "onto",
    "over",
    "by",
)
_FEELINGS = cues.EMOTION_ADJECTIVES | {
    "excited",
    "tired",
    "upset",
    "nervous",
    "glad",
    "surprised",
    "frightened",
    "hungry",
}
_UNINFORMATIVE_VERBS = (
    cues.LINKING_VERBS
    | cues.SPEECH_VERBS
    | {"have", "do", "let", "try", "start", "keep", "use", "give", "show"}
)
_LOCATION_VERBS = (cues.TRAVEL_WORDS - {"get"}) | {
    "live",
    "sit",
    "hide",
    "sleep",
    "swim",
    "jump",
    "climb",
    "land",
}
_HEDGES = {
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


_FIRST_PERSON = {"i", "me", "my", "we", "us", "our"}
_ABSTRACT_OBJECTS = {
    "song",
    "letter",
    "story",
    "game",
    "gift",
    "present",
    "noise",
    "sound",
    "voice",
    "prize",
    "race",
}
_NARRATOR = "the storyteller"

Generated = tuple[str, str, str, float]
"""Its kind, the question, the answer, and how good a question of that kind is."""


def comprehension_questions(story: Story) -> Iterator[QuizItem]:
    analysis = analyse([page.text for page in story.pages], story.cast)
    for clause in analysis.clauses.values():
        line = clause.verb.sent
        for kind, question, answer, priority in _ClauseQuestions(clause, analysis).questions():
            yield QuizItem(question, answer, line.page + 1, kind, priority, " ".join(line.text.split()))
    yield from _cloze_questions(analysis.sents)
    yield from _order_questions(analysis.sents)


class _ClauseQuestions:
    def __init__(self, clause: Clause, analysis: Analysis) -> None:
        self._clause, self._verb, self._analysis = clause, clause.verb, analysis
        self._agents = participants(clause.subjects)

    def questions(self) -> Iterator[Generated]:
        verb = self._verb
        if not (self._is_stated() and (name := self._name())):
            return
        do = "did" if verb.tag == "VBD" else "does" if verb.tag == "VBZ" or name == _NARRATOR else "do"
        if verb.lemma in ("be", "feel"):
            yield from self._about_feeling(name, do)
        elif verb.lemma in cues.SPEECH_VERBS:
            yield from self._about_speech(name)
        elif verb.lemma not in _UNINFORMATIVE_VERBS:
            yield from self._about_action(name, do)

    def _is_stated(self) -> bool:
        """The narrator says outright that it happens."""
        clause, verb = self._clause, self._verb
        words = {word.lower for word in verb.sent.words if not word.speech}
        return (
            (clause.mode, clause.negated, verb.speech, clause.explicit_subject)
            == ("happens", False, None, True)
            and (not clause.passive and not verb.child("aux", "auxpass"))
            and verb.tag in ("VBD", "VBZ", "VBP")
            and verb.first_conjunct().head is verb.first_conjunct()
            and not words & _HEDGES
        )

    def _name(self) -> str | None:
        """Return who acts, if the text leaves no doubt."""
        if not all(
            word.entity and word.entity.id and self._is_unambiguous(word) for word in self._clause.subjects
        ):
            return None
        names = [_subject_phrase(word) for word in self._clause.subjects]
        return join_with_and(list(map(str, names))) if 0 < len(names) <= 2 and all(names) else None

    def _is_unambiguous(self, word: Word) -> bool:
        assert word.entity
        if not word.is_pronoun or word.lower == "i":
            return True
        # Of those spoken of lately, nobody else could be "she".
        lines = self._analysis.sents[max(word.sent.index - 2, 0) : word.sent.index + 1]
        near = {
            each.entity for line in lines for each in line.words if each.entity and each.entity.is_animate
        }
        rivals = [each for each in near if each is not word.entity and each.pronoun in (None, word.lower)]
        is_named = any(each.entity is word.entity and each.is_name for line in lines for each in line.words)
        return word.lower in ("he", "she") and is_named and not rivals

    def _other_clauses(self, verbs: Container[str]) -> list[Clause]:
        """Return the story's other clauses with such a verb."""
        return [
            each
            for each in self._analysis.clauses.values()
            if each.verb.lemma in verbs and each is not self._clause
        ]

    def _by_same_agent(self, clauses: Iterable[Clause]) -> list[Clause]:
        """One whose doer is not known may be theirs too."""
        return [
            each
            for each in clauses
            if set(participants(each.subjects)) & set(self._agents)
            or all(word.is_pronoun for word in each.subjects)
        ]

    def _about_feeling(self, name: str, do: str) -> Iterator[Generated]:
        feelings = complements(self._clause)
        if not feelings or not all(word.lower in _FEELINGS for word in feelings):
            return
        answer, page = join_with_and([word.lower for word in feelings]), self._verb.sent.page
        if (reason := self._reason()) and (words := _phrase(feelings[0])):
            yield "why", f"Why {do} {name} feel {words}?", reason, 2
        others = [each for each in self._other_clauses(cues.LINKING_VERBS) if each.verb.sent.page == page]
        if not any(
            word.tag.startswith(("JJ", "VBN"))
            for each in self._by_same_agent(others)
            for word in complements(each)
        ):
            yield "feeling", f"How {do} {name} feel on page {page + 1}?", answer, 1.5

    def _about_speech(self, name: str) -> Iterator[Generated]:
        line = self._verb.sent
        speeches = {word.speech for word in line.words if word.speech}
        speech = speeches.pop() if len(speeches) == 1 else None
        if not speech or [speech.speaker] != self._agents or self._verb.lemma in cues.MENTAL_VERBS:
            return
        words = " ".join(speech.text.split()).removesuffix(",").removesuffix(".").strip()
        times = sum(
            words.casefold() in " ".join(each.text.casefold().split()) for each in self._analysis.speeches
        )
        is_whole = (
            words in " ".join(line.text.split()) and not words[:1].islower() and words[-1:] not in ".…-—"
        )
        if times == 1 and is_whole and 3 <= len(words.split()) <= 12 and self._has_choice_of_agent(words):
            said = "said" if self._verb.tag == "VBD" else "says"
            yield "who said", f"Who {said}, “{words}”{'?' * (words[-1] != '?')}", name, 0.5

    def _about_action(self, name: str, do: str) -> Iterator[Generated]:
        verb = self._verb
        if verb.child("xcomp", "ccomp", "dative", "oprd", "acomp") or len(verb.children_by("dobj")) > 1:
            return
        thing, place = verb.child("dobj"), self._place()
        what, where = _phrase(thing, before=place), _phrase(place)
        if thing and not (
            what and (_is_concrete(thing) or participants([thing]) or thing.lemma in _ABSTRACT_OBJECTS)
        ):
            return
        others = [
            _phrase(each)
            for each in verb.children_by("prep")
            if each is not place and each.index > verb.index
        ]
        if not all(others) or len(others) > 1:
            return
        particle = _phrase(verb.child("prt"))
        same = self._other_clauses({verb.lemma})
        done_to_it = [each for each in same if not thing or _may_refer_to(each.objects, thing)]

        def asked(rivals: list[Clause], *words: str | None) -> Iterator[str]:
            """Name the page if another page has another answer. If this one has, there is no question."""
            pages, text = {each.verb.sent.page for each in rivals}, " ".join(filter(None, [*words, *others]))
            if verb.sent.page not in pages:
                yield f"On page {verb.sent.page + 1}, {text[0].lower()}{text[1:]}?" if pages else f"{text}?"

        if reason := self._reason():
            for question in asked([], "Why", do, name, verb.lemma, particle, what, where):
                yield "why", question, reason, 2
        if thing and what and not participants([thing]):
            for question in asked(self._by_same_agent(same), "What", do, name, verb.lemma, particle, where):
                yield "what", question, what, 1.2 + 0.2 * bool(where)
        if where and not others and (what or verb.lemma in _LOCATION_VERBS):
            for question in asked(
                self._by_same_agent(done_to_it), "Where", do, name, verb.lemma, particle, what
            ):
                yield "where", question, where, 1
        does = singular_verb(verb.lemma) if verb.tag == "VBP" else verb.lower
        for question in asked(done_to_it, "Who", does, particle, what, where) if what or where else ():
            if self._has_choice_of_agent(question):
                yield "who", question, name, 0.6 + 0.2 * bool(what and where)

    def _has_choice_of_agent(self, question: str) -> bool:
        names = (re.escape(each.name) for each in self._agents)
        return len(self._analysis.cast) > 1 and not any(
            re.search(rf"\b{name}\b", question, re.I) for name in names
        )

    def _place(self) -> Word | None:
        going = ("to",) if self._verb.lemma in _LOCATION_VERBS else ()
        if self._verb.lemma in cues.PERCEPTION_VERBS | cues.GESTURE_VERBS and not self._verb.child("dobj"):
            return None  # "looked at the sky" and "waved at the bus" say nothing of where.
        # The parser may hang "under the tree" on the kite that is found there.
        things = self._verb.children_by("dobj") if self._verb.lemma in cues.PLACEMENT_VERBS else []
        for word in (each for head in (self._verb, *things) for each in head.children_by("prep")):
            landmark = word.child("pobj")
            if word.lower in _PLACE_PREPOSITIONS + going and landmark and _is_concrete(landmark):
                return word
        return None

    def _reason(self) -> str | None:
        for clause in self._verb.children_by("advcl"):
            mark = clause.child("mark")
            if (
                mark
                and mark.lower == "because"
                and not self._by_same_agent(self._other_clauses({self._verb.lemma} - cues.LINKING_VERBS))
            ):
                words = _subtree(clause)
                return None if {each.lower for each in words} & _FIRST_PERSON else _span_text(words, most=16)
        return None


def _may_refer_to(objects: list[Word], thing: Word) -> bool:
    return not objects or any(
        not each.is_noun or each.is_name or each.lemma == thing.lemma for each in objects
    )


def _subject_phrase(subject: Word) -> str | None:
    """Return the story's own words for someone, unless they are such as "a wolf" or "her husband"."""
    if subject.is_pronoun:
        return _NARRATOR if subject.lower == "i" else subject.entity.name if subject.entity else None
    words = _subtree(subject, ("relcl", "acl", "appos", "prep", "conj", "cc", "punct"))
    is_definite = words[0].lower == "the" or words[0].is_name
    return _span_text(words, 4) if is_definite and subject.lower not in cues.INDEFINITES else None


# MERGED Parts of a sentence that can stand in a question or an answer.

_CONCRETE_CLASSES = ("artifact", "food", "animal", "plant", "object", "substance", "location")
_DEICTIC = {"this", "these", "those", "that", "other", "another", "same", "my", "our", "your", "no", "home"}
_VAGUE_NOUNS = {
    "way",
    "thing",
    "one",
    "top",
    "end",
    "side",
    "middle",
    "front",
    "back",
    "edge",
    "place",
    "lot",
}
_MAX_PHRASE_WORDS = 9


def _is_concrete(noun: Word) -> bool:
    return noun.is_noun and noun_class(noun.lemma) in _CONCRETE_CLASSES and noun.lemma not in _VAGUE_NOUNS


def _subtree(word: Word, without: Container[str] = ()) -> list[Word]:
    below = (each for child in word.children if child.dep not in without for each in _subtree(child, without))
    return sorted([word, *below], key=lambda each: each.index)


def _phrase(head: Word | None, before: Word | None = None) -> str | None:
    """Return the word with those that hang on it, if they can be understood away from their sentence."""
    words = _subtree(head, ("relcl", "acl", "appos", "advcl")) if head else []
    words = words[: words.index(before)] if before in words and before else words
    if any(
        word.tag == "PRP" or word.lower in _DEICTIC or (word.is_verb and word.dep != "amod") for word in words
    ):
        return None
    # "Bought Chintu glasses" and "in Anna's" are slips of the parser.
    has_stray_name = any(each.is_name and each.dep in ("compound", "nmod") for each in words)
    return (
        None if has_stray_name or (words and words[-1].tag == "POS") else _span_text(words, _MAX_PHRASE_WORDS)
    )


def _span_text(words: Sequence[Word], most: int) -> str | None:
    """Return them as they stand in the sentence, if they stand together."""
    words = list(words)
    while words and (words[-1].tag == "CC" or not words[-1].text[-1].isalnum()):
        words.pop()
    if (
        not 0 < len(words) <= most
        or words[-1].index - words[0].index >= len(words)
        or any(w.speech for w in words)
    ):
        return None
    first, line = words[0], words[0].sent
    text = " ".join(line.text[first.start - line.start : words[-1].end - line.start].split())
    return text if first.is_name else text[0].lower() + text[1:]


# MERGED Questions that quote whole sentences, and so suit a story of any style.

_BLANK = "________"


def _cloze_questions(lines: Sequence[ParsedSentence]) -> Iterator[QuizItem]:
    """Leave a thing out of a sentence, if no other sentence fills the gap another way."""
    whole = " ".join(" ".join(line.text.casefold().split()) for line in lines)
    for line in filter(_is_quotable, lines):
        nouns = [
            each
            for each in line.words
            if each.dep in ("dobj", "pobj")
            and _is_concrete(each)
            and find_art(each.lemma)
            and not each.is_name
        ]
        if nouns and line.text.casefold().count(nouns[-1].lemma) == 1:
            before, after = line.text[: nouns[-1].start - line.start], line.text[nouns[-1].end - line.start :]
            if whole.count(" ".join(before.casefold().split())) == 1:
                question = f"Which word is missing? “{' '.join((before + _BLANK + after).split())}”"
                yield QuizItem(question, nouns[-1].text, line.page + 1, "gap", -0.5, _text(line))


def _order_questions(lines: Sequence[ParsedSentence]) -> Iterator[QuizItem]:
    """Set a sentence from early in the story against one from late."""
    texts = [_text(line).casefold() for line in lines]
    told = [
        line
        for line in filter(_is_quotable, lines)
        if texts.count(_text(line).casefold()) == 1 and _is_action(line)
    ]
    for early, late in zip(told[: len(told) // 2], told[len(told) // 2 :], strict=False):
        if early.page < late.page:
            first, second = sorted(_text(each).removesuffix(".") for each in (early, late))
            question = f"Which comes first in the story: “{first}” or “{second}”?"
            yield QuizItem(
                question, f"“{_text(early).removesuffix('.')}”", early.page + 1, "order", -0.3, _text(early)
            )


def _is_action(line: ParsedSentence) -> bool:
    """It begins by saying who acts, and what they do is done at one time."""
    verb = next(word for word in line.words if word.head is word)
    is_done = verb.tag in ("VBD", "VBZ") and not verb.child("aux") and verb.lemma not in cues.STATIVE_VERBS
    return is_done and (line.words[0].is_name or line.words[0].lower in ("the", "i"))


def _is_quotable(line: ParsedSentence) -> bool:
    return (
        5 <= len(line.words) <= 14 and line.text.endswith(".") and not any(word.speech for word in line.words)
    )


def _text(line: ParsedSentence) -> str:
    return " ".join(line.text.split())
