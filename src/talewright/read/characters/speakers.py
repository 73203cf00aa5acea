"""Who says each stretch of speech, and so who "I" and "you" are in it."""

from collections.abc import Mapping
from dataclasses import dataclass

from talewright.read import cues
from talewright.read.characters.entities import Entity
from talewright.read.characters.naming import is_vocative
from talewright.read.syntax.clauses import Clause
from talewright.read.syntax.words import Line, Speech, Word

# After this many sentences of narration, a conversation is over.
_LONGEST_PAUSE = 4


@dataclass(eq=False)
class _Turn:
    """What one speaker says before another answers."""

    speeches: list[Speech]
    speaker: Entity | None
    hint: Entity | None
    """Whoever acts just before or after it."""
    called: list[Entity]


def find_tags(
    speeches: list[Speech], lines: list[Line], clauses: Mapping[Word, Clause]
) -> dict[Speech, Clause]:
    """Return the clause that says who speaks, such as "said the crab", for each speech that has one."""
    tags = {speech: _tag(speech, lines, clauses) for speech in speeches}
    return {speech: tag for speech, tag in tags.items() if tag}


def _narration(edge: Word, step: int) -> list[Word]:
    """Return the narration that adjoins this end of a speech within its sentence, in the text's order."""
    words = []
    while (word := edge.neighbour(step)) and not word.speech:
        words.append(edge := word)
    return words[::step]


def _tag(speech: Speech, lines: list[Line], clauses: Mapping[Word, Clause]) -> Clause | None:
    first, last = speech.words[0], speech.words[-1]
    before, after = _narration(first, -1), _narration(last, 1)
    if not before and first.index == 0 and first.line.index:
        previous = lines[first.line.index - 1].words
        if previous and previous[-1].text in ",:" and not previous[-1].speech:
            before = [*_narration(previous[-1], -1), previous[-1]]
    if not after and last.line.index + 1 < len(lines) and last is last.line.words[-1]:
        following = lines[last.line.index + 1]
        if following.words and following.paragraph == last.line.paragraph:
            after = _stray_tag(following, clauses)
    leading, trailing = (
        [clauses[word] for word in words if word in clauses and clauses[word].subjects]
        for words in (before, after)
    )
    spoken_before = [clause for clause in leading if clause.verb.lemma in cues.SPEAKING]
    spoken_after = [clause for clause in trailing[:2] if clause.verb.lemma in cues.SPEAKING]
    # In «"Hello," said Tom, and Mia said, "Hi"», each takes the nearer verb.
    if spoken_before and (
        not spoken_after or not before[0].neighbour(-1) or spoken_before[-1].verb.index > first.index - 4
    ):
        main = [clause for clause in spoken_before if clause.verb.dep not in ("relcl", "xcomp", "ccomp")]
        return (main or spoken_before)[-1]
    if spoken_after and spoken_after[0] is trailing[0] or trailing and not leading:
        return trailing[0]
    main = [clause for clause in leading if clause.verb.first_conjunct().dep == "ROOT"]
    return main[-1] if main else trailing[0] if trailing else None


def _stray_tag(line: Line, clauses: Mapping[Word, Clause]) -> list[Word]:
    """Return a sentence that is only a tag, as in «"Hello." Tom said.»"""
    verbs = [word for word in line.words if word in clauses]
    if not verbs or any(word.speech for word in line.words) or line.words[-1].text in ",:":
        return []
    is_tag = verbs[0].lemma in cues.REPORTING and not verbs[0].child("ccomp", "xcomp") and verbs[0].index < 6
    return line.words if is_tag else []


def attribute(
    speeches: list[Speech], tags: Mapping[Speech, Clause], lines: list[Line], clauses: Mapping[Word, Clause]
) -> None:
    """Set each speech's speaker and listener, and tie its "I" and "you" to them."""
    conversations: list[list[_Turn]] = []
    previous = None
    for speech in speeches:
        tag = tags.get(speech)
        turn = _Turn([speech], _being(tag.subjects) if tag else None, None, _called(speech))
        if tag:
            speech.listener = _being(_addressed(tag))
        if (
            previous is None
            or speech.words[0].line.index - previous.words[-1].line.index > _LONGEST_PAUSE + 1
        ):
            conversations.append([])
        turns = conversations[-1]
        if turns and previous and _goes_on(turns[-1], turn, previous, previous in tags):
            turns[-1].speeches.append(speech)
            turns[-1].speaker = turns[-1].speaker or turn.speaker
            turns[-1].called += turn.called
        else:
            turn.hint = None if turn.speaker else _actor_nearby(speech, lines, clauses)
            turns.append(turn)
        previous = speech
    for turns in conversations:
        _take_turns(turns, lines)


def _being(words: list[Word]) -> Entity | None:
    return next((word.entity for word in words if word.entity and word.entity.alive), None)


def _addressed(tag: Clause) -> list[Word]:
    to = [
        word
        for child in tag.verb.children
        if child.lower in ("to", "at")
        for word in child.children_by("pobj")
    ]
    return to or (tag.objects if tag.verb.lemma in cues.SPEAKING else [])


def _called(speech: Speech) -> list[Entity]:
    return [
        word.entity
        for word in speech.words
        if word.is_noun and word.entity and word.entity.alive and is_vocative(word)
    ]


def _goes_on(turn: _Turn, new: _Turn, previous: Speech, was_tagged: bool) -> bool:
    """Whether the new speech continues the turn."""
    last, first = previous.words[-1], new.speeches[0].words[0]
    if new.speaker and new.speaker is not turn.speaker and (turn.speaker or last.line is not first.line):
        return False
    if turn.speaker in new.called:
        return False
    if last.line is first.line:
        return first.index > last.index + 1
    if last.text != '"' and first.text == '"' and previous.words[0].text == '"':
        return True  # An unclosed quotation runs on into the next paragraph.
    is_next_sentence = first.line.index == last.line.index + 1 and first.index == 0
    has_tag_between = was_tagged and last is not last.line.words[-1]
    if not (last.line.paragraph == first.line.paragraph and is_next_sentence and has_tag_between):
        return False
    # «"Where is it?" asked Tom. "Here."»
    return not (
        previous.text.endswith("?") and new.speeches[0].text.split()[0].strip(",.!").lower() in ("yes", "no")
    )


def _actor_nearby(speech: Speech, lines: list[Line], clauses: Mapping[Word, Clause]) -> Entity | None:
    """Return who acts in the narration just before the speech, or else just after it, in its paragraph."""
    first, last = speech.words[0].line, speech.words[-1].line
    for indices in (range(first.index - 1, first.index - 4, -1), (last.index + 1,)):
        for index in indices:
            if not 0 <= index < len(lines) or lines[index].paragraph != first.paragraph:
                break
            if any(word.speech for word in lines[index].words):
                break
            if actor := _actor(lines[index], clauses):
                return actor
        if first.index and lines[first.index - 1].paragraph == first.paragraph:
            break
    return None


def _actor(line: Line, clauses: Mapping[Word, Clause]) -> Entity | None:
    for word in reversed(line.words):
        if word in clauses and word.first_conjunct().dep == "ROOT":
            topics = clauses[word].topics
            if actor := _being(topics) or _being(
                [owner for topic in topics for owner in topic.children_by("poss")]
            ):
                return actor
    return None


def _take_turns(turns: list[_Turn], lines: list[Line]) -> None:
    for index, turn in enumerate(turns):
        if turn.speaker is None:
            turn.speaker = _next_speaker(turns, index, lines)
    for index, turn in enumerate(turns):
        others = [
            *turn.called,
            *(near.speaker for near in (*turns[max(index - 1, 0) : index], *turns[index + 1 : index + 2])),
        ]
        for speech in turn.speeches:
            listeners = (speech.listener, *others, *_on_stage(speech, lines))
            speech.speaker = turn.speaker
            speech.listener = next((one for one in listeners if one and one is not turn.speaker), None)
            _resolve_first_and_second_person(speech)


def _next_speaker(turns: list[_Turn], index: int, lines: list[Line]) -> Entity | None:
    """Choose who speaks an untagged turn: whoever acts beside it, else whoever did not speak last."""
    turn = turns[index]
    if turn.hint and turn.hint not in turn.called:
        return turn.hint
    earlier, later = turns[max(index - 6, 0) : index][::-1], turns[index + 1 : index + 7]
    last = earlier[0] if earlier else None
    excluded = {*turn.called, last.speaker if last else later[0].speaker if later else None}
    candidates = [
        *(last.called if last else ()),
        *(speech.listener for speech in (last.speeches if last else ())),
        *(other.speaker for other in earlier),
        *(later[0].called if later else ()),
        *(other.speaker for other in later[1::2]),
        *(other.speaker for other in later[::2] if last),
        *_on_stage(turn.speeches[0], lines),
    ]
    return next((one for one in candidates if one and one not in excluded), None)


def _on_stage(speech: Speech, lines: list[Line]) -> list[Entity]:
    """Return those whom the narration has lately mentioned, the likeliest to speak first."""
    here = speech.words[0].line.index
    words = [
        word
        for line in reversed(lines[max(here - 12, 0) : here + 1])
        for word in sorted(line.words, key=lambda word: word.dep != "nsubj")
        if word.entity and not word.speech
    ]
    return [word.entity for word in words if word.entity and word.entity.alive and word.entity.count == 1]


def _resolve_first_and_second_person(speech: Speech) -> None:
    if speech.speaker:
        for one in speech.speaker.individuals():
            one.speaks = True
    for word in speech.words:
        person = cues.PRONOUNS.get(word.lower) if word.is_pronoun else None
        entity = speech.speaker if person in ("I", "we") else speech.listener if person == "you" else None
        if entity:
            word.entity = entity
            entity.mentions.append(word)
