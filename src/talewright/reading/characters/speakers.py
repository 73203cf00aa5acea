"""Who says each stretch of speech, and so who "I" and "you" are in it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from talewright.reading import cues
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.evidence import is_vocative
from talewright.reading.syntax.capitals import labels_speech
from talewright.reading.syntax.clauses import Clause
from talewright.reading.syntax.words import Line, Speech, Word

# After more sentences of narration than this, a conversation is over.
_LONGEST_PAUSE = 4


@dataclass(eq=False)
class _Turn:
    """What one speaker says before another answers."""

    speeches: list[Speech]
    tag: Clause | None
    speaker: Entity | None
    called: list[Entity]
    """Those whom it addresses by name."""


def attribute(
    speeches: list[Speech], tags: Mapping[Speech, Clause], lines: list[Line], clauses: Mapping[Word, Clause]
) -> None:
    """Set each speech's speaker and listener, and tie its "I" and "you" to them."""
    if not speeches:
        return
    _name_narrator(speeches, tags, lines)
    # Where each speaker gets a new paragraph, sharing one means sharing a speaker.
    opening = sum(_opens_paragraph(speech, lines) for speech in speeches)
    is_laid_out = opening > 1 and len({line.paragraph for line in lines}) > lines[-1].page + 1
    for turns in _conversations([_turn(speech, tags.get(speech)) for speech in speeches], is_laid_out):
        for asking, answer in pairwise(turns):
            _recognise_parent(asking, answer)
        for index, turn in enumerate(turns):
            if turn.speaker is None and not (turn.tag and turn.tag.subjects[0].lower in cues.NOT_THINGS):
                actor = _actor_nearby(turn.speeches[0], lines, clauses)
                is_free = actor and actor not in turn.called
                turn.speaker = actor if is_free else _next_speaker(turns, index, lines)
        for index, turn in enumerate(turns):
            _settle(turn, [*turns[max(index - 1, 0) : index], *turns[index + 1 : index + 2]], lines)


def _opens_paragraph(speech: Speech, lines: list[Line]) -> bool:
    line = speech.words[0].line
    return speech.words[0].index == 0 and (
        not line.index or lines[line.index - 1].paragraph != line.paragraph
    )


def _turn(speech: Speech, tag: Clause | None) -> _Turn:
    label = speech.words[0].neighbour(-2)
    if label and label.entity and labels_speech(label):
        return _Turn([speech], None, label.entity, list(_called(speech)))
    return _Turn([speech], tag, _being(tag.subjects) if tag else None, list(_called(speech)))


def _being(words: list[Word]) -> Entity | None:
    """Return the first character among the words, or whose voice or face one of them is."""
    owners = [owner for word in words for owner in word.children_by("poss")]
    owners += [owner for word in words for of in word.children if of.lower == "of" for owner in of.children]
    return next((word.entity for word in (*words, *owners) if word.entity and word.entity.alive), None)


def _called(speech: Speech) -> Iterator[Entity]:
    for word in speech.words:
        if word.is_noun and word.entity and word.entity.alive and is_vocative(word):
            yield word.entity


def _name_narrator(speeches: list[Speech], tags: Mapping[Speech, Clause], lines: list[Line]) -> None:
    """A name that others call out, and that the narration never uses, is the narrator's."""
    narrator = next(
        (word.entity for line in lines for word in line.words if word.lower == "i" and word.entity), None
    )
    if narrator is None or narrator.names or narrator.given:
        return
    calls: Counter[Entity] = Counter()
    for speech in speeches:
        is_own = speech in tags and _being(tags[speech].subjects) is narrator
        for entity in _called(speech):
            calls[entity] += -2 if is_own else 1
    for entity, count in calls.most_common():
        is_only_called = all(word.speech for word in entity.mentions) and entity.names
        if count > 0 and is_only_called and entity.kind not in cues.KIN and not entity.speaks:
            entity.absorb(narrator)
            return


def _recognise_parent(asking: _Turn, answer: _Turn) -> None:
    """When Mr. Okafor asks and the answer is "..., Dad!", he is Dad."""
    adult = asking.speaker
    if not (
        adult and adult.human and adult.kind in cues.GROWN_UPS and asking.speeches[-1].text.endswith("?")
    ):
        return
    said = [word for speech in answer.speeches for word in speech.words]
    if answer.speaker is adult or any(word.entity is adult for word in said):
        return
    for index, called in enumerate(answer.called):
        is_new = called.mentions and called.mentions[0] in said and not called.given
        is_bare = all(name.lower() in cues.KIN for name in called.names)
        if is_new and is_bare and called.kind in cues.KIN and called.pronoun == adult.pronoun:
            adult.absorb(called)
            answer.called[index] = adult


def _conversations(parts: list[_Turn], is_laid_out: bool) -> list[list[_Turn]]:
    """Join the speeches into turns, and the turns into conversations."""
    conversations = [parts[:1]]
    for index, (previous, part) in enumerate(pairwise(parts)):
        turn = conversations[-1][-1]
        last, first = turn.speeches[-1].words[-1], part.speeches[0].words[0]
        if first.line.index - last.line.index > _LONGEST_PAUSE + 1:
            conversations.append([part])
        elif _goes_on(turn, part, bool(previous.tag)) and (
            is_laid_out or last.line is first.line or not _is_reply(turn, part, parts[index + 2 : index + 3])
        ):
            turn.speeches += part.speeches
            turn.speaker = turn.speaker or part.speaker
            turn.called += part.called
        else:
            conversations[-1].append(part)
    return conversations


def _goes_on(turn: _Turn, part: _Turn, was_tagged: bool) -> bool:
    """Whether the tags and the layout let this speech continue the turn."""
    previous = turn.speeches[-1]
    last, first = previous.words[-1], part.speeches[0].words[0]
    if part.tag and part.tag is not turn.tag and (part.speaker is None or part.speaker is not turn.speaker):
        return False
    if turn.speaker in part.called or (part.speaker and not part.tag):
        return False
    if last.line is first.line:
        return first.index > last.index + 1
    if last.text != '"' and first.text == '"' and previous.words[0].text == '"':
        return True  # An unclosed quotation runs on into the next paragraph.
    is_next_sentence = first.line.index == last.line.index + 1 and first.index == 0
    has_tag_between = was_tagged and last is not last.line.words[-1]
    return last.line.paragraph == first.line.paragraph and is_next_sentence and has_tag_between


def _is_reply(turn: _Turn, part: _Turn, following: list[_Turn]) -> bool:
    """In a text without paragraphs, whether what follows «"...," said Tom.» is someone else's."""
    if part.tag:
        return False
    asked, said = turn.speeches[-1].text, part.speeches[0]
    first_word = said.words[1].lower if len(said.words) > 1 else ""
    is_asked = turn.tag is not None and turn.tag.verb.lemma in ("ask", "inquire", "enquire", "demand")
    if asked.endswith("?") and (
        first_word in ("yes", "no", "because") or (is_asked and not said.text.endswith("?"))
    ):
        return True
    # Nobody answers themselves: Tom's next speech, if it comes straight after, must follow someone else's.
    return any(
        after.speaker and after.speaker is turn.speaker and 0 <= after.speeches[0].start - said.end < 3
        for after in following
    )


def _actor_nearby(speech: Speech, lines: list[Line], clauses: Mapping[Word, Clause]) -> Entity | None:
    """Return who acts in the narration just before the speech in its paragraph, or else just after it."""
    first, last = speech.words[0].line, speech.words[-1].line
    indices = (
        [last.index + 1] if _opens_paragraph(speech, lines) else range(first.index - 1, first.index - 4, -1)
    )
    for index in indices:
        if not 0 <= index < len(lines) or lines[index].paragraph != first.paragraph:
            break
        if any(word.speech for word in lines[index].words):
            break
        main = (
            word
            for word in reversed(lines[index].words)
            if word in clauses and word.first_conjunct().dep == "ROOT"
        )
        if actor := next(filter(None, (_being(clauses[verb].topics) for verb in main)), None):
            return actor
    return None


def _next_speaker(turns: list[_Turn], index: int, lines: list[Line]) -> Entity | None:
    """Choose who speaks an untagged turn: not whoever spoke last, but whoever they were speaking with."""
    turn = turns[index]
    earlier, later = turns[max(index - 6, 0) : index][::-1], turns[index + 1 : index + 7]
    neighbour = (earlier or later or [turn])[0]
    candidates = [
        *neighbour.called,
        _addressed(neighbour),
        *(other.speaker for other in earlier),
        *(other.speaker for other in (*later[1::2], *later[::2])),
        *_on_stage(turn.speeches[0], lines),
    ]
    return next(
        (one for one in candidates if one and one is not neighbour.speaker and one not in turn.called), None
    )


def _addressed(turn: _Turn) -> Entity | None:
    """Return Mia for "said Tom to Mia" and "Tom asked Mia"."""
    if turn.tag is None or turn.tag.verb.lemma not in cues.SPEAKING:
        return None
    to = [word for child in turn.tag.verb.children if child.lower in ("to", "at") for word in child.children]
    return next((word.entity for word in (*to, *turn.tag.objects) if word.entity and word.entity.alive), None)


def _on_stage(speech: Speech, lines: list[Line]) -> Iterator[Entity]:
    """Yield those whom the narration has lately mentioned, the likeliest to speak first."""
    here = speech.words[0].line.index
    for line in (*reversed(lines[max(here - 12, 0) : here + 1]), *lines[here + 1 : here + 3]):
        for word in sorted(line.words[:200], key=lambda word: word.dep != "nsubj"):
            if word.entity and not word.speech and word.entity.alive and word.entity.count == 1:
                yield word.entity


def _settle(turn: _Turn, neighbours: list[_Turn], lines: list[Line]) -> None:
    speakers = turn.speaker.individuals() if turn.speaker else []
    for speaker in speakers:
        speaker.speaks = True
    known = (_addressed(turn), *turn.called, *(neighbour.speaker for neighbour in neighbours))
    others = (one for ones in (known, _on_stage(turn.speeches[0], lines)) for one in ones)
    listener = next((one for one in others if one and one is not turn.speaker and one not in speakers), None)
    for speech in turn.speeches:
        speech.speaker, speech.listener = turn.speaker, listener
        for word in speech.words:
            person = cues.PRONOUNS.get(word.lower) if word.is_pronoun else None
            if entity := turn.speaker if person in ("I", "we") else listener if person == "you" else None:
                word.entity = entity
                entity.mentions.append(word)
