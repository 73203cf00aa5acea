"""Comprehension questions: a clause that the narrator states, with one part taken out.

A question is kept only if nothing else in the story would answer it differently.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from talewright.drawing.art import find_art
from talewright.questions.answers import QuizItem
from talewright.reading import cues
from talewright.reading.document import ParsedSentence, Speech, Word
from talewright.reading.events import complements, participants
from talewright.reading.inflection import singular_verb
from talewright.reading.lexicon import noun_class
from talewright.reading.reader import Analysis, analyse
from talewright.reading.syntax.clauses import Clause
from talewright.story import Story
from talewright.story.phrases import join_with_and

# ruff: noqa: SIM905 (word lists are split from strings)
_PLACE_PREPOSITIONS = set("in on under behind at near beside inside into onto over by".split())
_MORE_FEELINGS = set("excited tired upset nervous glad surprised frightened hungry".split())
_FEELINGS = cues.EMOTION_ADJECTIVES | _MORE_FEELINGS
_LIGHT_VERBS = set("have do let try start keep use give show".split())
_UNINFORMATIVE_VERBS = cues.LINKING_VERBS | cues.SPEECH_VERBS | _LIGHT_VERBS
_LOCATION_VERBS = (cues.TRAVEL_WORDS - {"get"}) | set("live sit hide sleep swim jump climb land".split())
_HEDGES = set("if almost nearly hardly never maybe perhaps dream dreamed dreamt or ?".split())
_FIRST_PERSON = {"i", "me", "my", "we", "us", "our"}
_ABSTRACT_OBJECTS = set("song letter story game gift present noise sound voice prize race".split())
_CONCRETE_CLASSES = ("artifact", "food", "animal", "plant", "object", "substance", "location")
_DEICTIC = {"this", "these", "those", "that", "other", "another", "same", "my", "our", "your", "no", "home"}
_VAGUE_NOUNS = set("way thing one top end side middle front back edge place lot".split())
_MAX_PHRASE_WORDS = 9
_BLANK = "________"
_NARRATOR = "the storyteller"

_Question = tuple[str, str, str, float]
"""A kind, a question, its answer and its priority."""


def comprehension_questions(story: Story) -> Iterator[QuizItem]:
    analysis = analyse([page.text for page in story.pages], story.cast)
    for clause in analysis.clauses.values():
        sent = clause.verb.sent
        for kind, question, answer, priority in _ClauseQuestions(clause, analysis).questions():
            yield QuizItem(question, answer, sent.page + 1, kind, priority, _text(sent))
    yield from _cloze_questions(analysis.sents)
    yield from _order_questions(analysis.sents)


class _ClauseQuestions:
    """The wh-questions that one clause answers."""

    def __init__(self, clause: Clause, analysis: Analysis) -> None:
        self._clause, self._verb, self._analysis = clause, clause.verb, analysis
        self._agents = participants(clause.subjects)

    def questions(self) -> Iterator[_Question]:
        verb = self._verb
        if not (self._is_stated() and (name := self._subject_name())):
            return
        do = "did" if verb.tag == "VBD" else "does" if verb.tag == "VBZ" or name == _NARRATOR else "do"
        if verb.lemma in ("be", "feel"):
            yield from self._feeling_questions(name, do)
        elif verb.lemma in cues.SPEECH_VERBS:
            yield from self._speech_questions(name)
        elif verb.lemma not in _UNINFORMATIVE_VERBS:
            yield from self._action_questions(name, do)

    def _is_stated(self) -> bool:
        """Whether the narrator states that it happens, in an active main clause with no hedge."""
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

    def _subject_name(self) -> str | None:
        """Return the subject's name, if it is unambiguous."""
        if not all(map(self._is_unambiguous, self._clause.subjects)):
            return None
        names = [_subject_phrase(word) for word in self._clause.subjects]
        return join_with_and(list(map(str, names))) if 0 < len(names) <= 2 and all(names) else None

    def _is_unambiguous(self, word: Word) -> bool:
        if not (word.entity and word.entity.id):
            return False
        if not word.is_pronoun or word.lower == "i":
            return True
        # No other character in the last three sentences could be "she".
        sents = self._analysis.sents[max(word.sent.index - 2, 0) : word.sent.index + 1]
        recent = [each for sent in sents for each in sent.words]
        near = {each.entity for each in recent if each.entity and each.entity.is_animate}
        rivals = [each for each in near if each is not word.entity and each.pronoun in (None, word.lower)]
        is_named = any(each.entity is word.entity and each.is_name for each in recent)
        return word.lower in ("he", "she") and is_named and not rivals

    def _other_clauses(self, verbs: Container[str]) -> list[Clause]:
        """Return the story's other clauses with such a verb."""
        clauses = self._analysis.clauses.values()
        return [each for each in clauses if each.verb.lemma in verbs and each is not self._clause]

    def _by_same_agent(self, clauses: Iterable[Clause]) -> list[Clause]:
        """Return the clauses that share an agent with this one, or may, since their subject is a pronoun."""
        return [
            each
            for each in clauses
            if set(participants(each.subjects)) & set(self._agents)
            or all(word.is_pronoun for word in each.subjects)
        ]

    def _feeling_questions(self, name: str, do: str) -> Iterator[_Question]:
        feelings = complements(self._clause)
        if not feelings or not all(word.lower in _FEELINGS for word in feelings):
            return
        answer, page = join_with_and([word.lower for word in feelings]), self._verb.sent.page
        if (reason := self._reason()) and (words := _phrase(feelings[0])):
            yield "why", f"Why {do} {name} feel {words}?", reason, 2
        others = [each for each in self._other_clauses(cues.LINKING_VERBS) if each.verb.sent.page == page]
        other_states = (word for each in self._by_same_agent(others) for word in complements(each))
        if not any(word.tag.startswith(("JJ", "VBN")) for word in other_states):
            yield "feeling", f"How {do} {name} feel on page {page + 1}?", answer, 1.5

    def _speech_questions(self, name: str) -> Iterator[_Question]:
        sent = self._verb.sent
        speeches = {word.speech for word in sent.words if word.speech}
        speech = speeches.pop() if len(speeches) == 1 else None
        if not speech or [speech.speaker] != self._agents or self._verb.lemma in cues.MENTAL_VERBS:
            return
        words = _text(speech).removesuffix(",").removesuffix(".").strip()
        times = sum(words.casefold() in _text(each).casefold() for each in self._analysis.speeches)
        is_whole = words in _text(sent) and not words[:1].islower() and words[-1:] not in ".…-—"
        if times == 1 and is_whole and 3 <= len(words.split()) <= 12 and self._has_choice_of_agent(words):
            said = "said" if self._verb.tag == "VBD" else "says"
            yield "who said", f"Who {said}, “{words}”{'?' * (words[-1] != '?')}", name, 0.5

    def _action_questions(self, name: str, do: str) -> Iterator[_Question]:
        verb = self._verb
        if verb.child("xcomp", "ccomp", "dative", "oprd", "acomp") or len(verb.children_by("dobj")) > 1:
            return
        thing, place = verb.child("dobj"), self._place()
        what, where = _phrase(thing, before=place), _phrase(place)
        if thing and not (
            what and (_is_concrete(thing) or participants([thing]) or thing.lemma in _ABSTRACT_OBJECTS)
        ):
            return
        later = [each for each in verb.children_by("prep") if each.index > verb.index]
        others = [_phrase(each) for each in later if each is not place]
        if not all(others) or len(others) > 1:
            return
        particle = _phrase(verb.child("prt"))
        same = self._other_clauses({verb.lemma})
        same_thing = [each for each in same if not thing or _may_refer_to(each.objects, thing)]

        def compose(rivals: list[Clause], *words: str | None) -> Iterator[str]:
            """Name the page if another page has another answer. If this one has, there is no question."""
            pages, text = {each.verb.sent.page for each in rivals}, " ".join(filter(None, [*words, *others]))
            if verb.sent.page not in pages:
                yield f"On page {verb.sent.page + 1}, {text[0].lower()}{text[1:]}?" if pages else f"{text}?"

        if reason := self._reason():
            for question in compose([], "Why", do, name, verb.lemma, particle, what, where):
                yield "why", question, reason, 2
        if thing and what and not participants([thing]):
            rivals = self._by_same_agent(same)
            for question in compose(rivals, "What", do, name, verb.lemma, particle, where):
                yield "what", question, what, 1.2 + 0.2 * bool(where)
        if where and not others and (what or verb.lemma in _LOCATION_VERBS):
            rivals = self._by_same_agent(same_thing)
            for question in compose(rivals, "Where", do, name, verb.lemma, particle, what):
                yield "where", question, where, 1
        does = singular_verb(verb.lemma) if verb.tag == "VBP" else verb.lower
        for question in compose(same_thing, "Who", does, particle, what, where) if what or where else ():
            if self._has_choice_of_agent(question):
                yield "who", question, name, 0.6 + 0.2 * bool(what and where)

    def _has_choice_of_agent(self, question: str) -> bool:
        names = (re.escape(each.name) for each in self._agents)
        names_agent = any(re.search(rf"\b{name}\b", question, re.I) for name in names)
        return len(self._analysis.cast) > 1 and not names_agent

    def _place(self) -> Word | None:
        towards = {"to"} if self._verb.lemma in _LOCATION_VERBS else set()
        if self._verb.lemma in cues.PERCEPTION_VERBS | cues.GESTURE_VERBS and not self._verb.child("dobj"):
            return None  # "looked at the sky" and "waved at the bus" say nothing of where.
        # The parser may attach "under the tree" to the kite that is found there.
        things = self._verb.children_by("dobj") if self._verb.lemma in cues.PLACEMENT_VERBS else []
        for word in (each for head in (self._verb, *things) for each in head.children_by("prep")):
            landmark = word.child("pobj")
            if word.lower in _PLACE_PREPOSITIONS | towards and landmark and _is_concrete(landmark):
                return word
        return None

    def _reason(self) -> str | None:
        for clause in self._verb.children_by("advcl"):
            mark = clause.child("mark")
            if mark and mark.lower == "because":
                words = _subtree(clause)
                is_repeated = self._by_same_agent(
                    self._other_clauses({self._verb.lemma} - cues.LINKING_VERBS)
                )
                is_first_person = any(each.lower in _FIRST_PERSON for each in words)
                return None if is_repeated or is_first_person else _span_text(words, max_words=16)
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


def _is_concrete(noun: Word) -> bool:
    return noun.is_noun and noun_class(noun.lemma) in _CONCRETE_CLASSES and noun.lemma not in _VAGUE_NOUNS


def _subtree(word: Word, without: Container[str] = ()) -> list[Word]:
    below = (each for child in word.children if child.dep not in without for each in _subtree(child, without))
    return sorted([word, *below], key=lambda each: each.index)


def _phrase(head: Word | None, before: Word | None = None) -> str | None:
    """Return the text of a word's subtree, if it can be understood outside its sentence."""
    words = _subtree(head, ("relcl", "acl", "appos", "advcl")) if head else []
    words = words[: words.index(before)] if before in words and before else words
    if any(
        word.tag == "PRP" or word.lower in _DEICTIC or (word.is_verb and word.dep != "amod") for word in words
    ):
        return None
    # "Bought Chintu glasses" and "in Anna's" are parser errors.
    has_stray_name = any(each.is_name and each.dep in ("compound", "nmod") for each in words)
    return (
        None if has_stray_name or (words and words[-1].tag == "POS") else _span_text(words, _MAX_PHRASE_WORDS)
    )


def _span_text(words: Sequence[Word], max_words: int) -> str | None:
    """Return the words as the sentence has them, if they are contiguous and not in speech."""
    words = list(words)
    while words and (words[-1].tag == "CC" or not words[-1].text[-1].isalnum()):
        words.pop()
    if not 0 < len(words) <= max_words or any(word.speech for word in words):
        return None
    if words[-1].index - words[0].index >= len(words):
        return None
    first, sent = words[0], words[0].sent
    text = " ".join(sent.text[first.start - sent.start : words[-1].end - sent.start].split())
    return text if first.is_name else text[0].lower() + text[1:]


def _cloze_questions(sents: Sequence[ParsedSentence]) -> Iterator[QuizItem]:
    """Leave a thing out of a sentence, if no other sentence fills the gap another way."""
    whole = " ".join(map(_text, sents)).casefold()
    for sent in filter(_is_quotable, sents):
        objects = [each for each in sent.words if each.dep in ("dobj", "pobj") and not each.is_name]
        nouns = [each for each in objects if _is_concrete(each) and find_art(each.lemma)]
        if nouns and sent.text.casefold().count(nouns[-1].lemma) == 1:
            before, after = sent.text[: nouns[-1].start - sent.start], sent.text[nouns[-1].end - sent.start :]
            if whole.count(" ".join(before.casefold().split())) == 1:
                question = f"Which word is missing? “{' '.join((before + _BLANK + after).split())}”"
                yield QuizItem(question, nouns[-1].text, sent.page + 1, "gap", -0.5, _text(sent))


def _order_questions(sents: Sequence[ParsedSentence]) -> Iterator[QuizItem]:
    """Ask which comes first of an early sentence and a late one."""
    counts = Counter(_text(sent).casefold() for sent in sents)
    unique = [sent for sent in sents if counts[_text(sent).casefold()] == 1]
    actions = [sent for sent in unique if _is_quotable(sent) and _is_action(sent)]
    for early, late in zip(actions[: len(actions) // 2], actions[len(actions) // 2 :], strict=False):
        if early.page < late.page:
            first, second = sorted(_text(each).removesuffix(".") for each in (early, late))
            question = f"Which comes first in the story: “{first}” or “{second}”?"
            answer = f"“{_text(early).removesuffix('.')}”"
            yield QuizItem(question, answer, early.page + 1, "order", -0.3, _text(early))


def _is_action(sent: ParsedSentence) -> bool:
    """Whether it starts with its subject, and its main verb is a single event."""
    verb = next(word for word in sent.words if word.head is word)
    is_done = verb.tag in ("VBD", "VBZ") and not verb.child("aux") and verb.lemma not in cues.STATIVE_VERBS
    return is_done and (sent.words[0].is_name or sent.words[0].lower in ("the", "i"))


def _is_quotable(sent: ParsedSentence) -> bool:
    has_speech = any(word.speech for word in sent.words)
    return 5 <= len(sent.words) <= 14 and sent.text.endswith(".") and not has_speech


def _text(span: ParsedSentence | Speech) -> str:
    return " ".join(span.text.split())
