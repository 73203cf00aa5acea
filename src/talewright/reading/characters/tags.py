"""Speech tags: the clauses, such as "said the crab", that tell who speaks."""

from collections.abc import Mapping

from talewright.reading import cues
from talewright.reading.syntax.clauses import Clause
from talewright.reading.syntax.words import Line, Speech, Word


def find_tags(
    speeches: list[Speech], lines: list[Line], clauses: Mapping[Word, Clause]
) -> dict[Speech, Clause]:
    """Return the tag of each speech that has one."""
    tags = {}
    for speech in speeches:
        before, after = _before(speech, lines), _after(speech, lines, clauses)
        leading, trailing = (
            [clauses[word] for word in words if word in clauses and clauses[word].subjects]
            for words in (before, after)
        )
        # In «"Hello," said Tom, and Mia said, "Hi"» the narration serves both: each takes its nearer end.
        if tag := _choose(leading, trailing, introduces=bool(before) and before[-1].text != "."):
            tags[speech] = tag
    return tags


def _choose(leading: list[Clause], trailing: list[Clause], introduces: bool) -> Clause | None:
    if trailing and trailing[0].verb.lemma == "hear":  # "Mary heard her say."
        trailing = trailing[1:] or trailing
    speaking = [clause for clause in leading if clause.verb.lemma in cues.SPEAKING]
    is_followed = bool(trailing) and trailing[0].verb.lemma in cues.SPEAKING
    if speaking and introduces and (not is_followed or _leads_into_speech(speaking[-1])):
        main = [clause for clause in speaking if clause.verb.dep not in ("relcl", "xcomp", "ccomp")]
        return (main or speaking)[-1]
    if is_followed:
        return trailing[0]
    main = [clause for clause in leading if clause.verb.first_conjunct().dep == "ROOT"]
    return main[-1] if main else next(iter(trailing), None)


def _leads_into_speech(clause: Clause) -> bool:
    return any(word.speech for word in clause.verb.line.words[clause.verb.index : clause.verb.index + 6])


def _narration(edge: Word, step: int) -> list[Word]:
    """Return the narration that adjoins this end of a speech within its sentence, in the text's order."""
    words = []
    while (word := edge.neighbour(step)) and not word.speech:
        words.append(edge := word)
    return words[::step]


def _before(speech: Speech, lines: list[Line]) -> list[Word]:
    first = speech.words[0]
    previous = lines[first.line.index - 1].words if first.index == 0 and first.line.index else []
    if previous and previous[-1].text in (",", ":") and not previous[-1].speech:
        return [*_narration(previous[-1], -1), previous[-1]]
    return _narration(first, -1)


def _after(speech: Speech, lines: list[Line], clauses: Mapping[Word, Clause]) -> list[Word]:
    last = speech.words[-1]
    if last is not last.line.words[-1]:
        return _narration(last, 1)
    following = lines[last.line.index + 1 : last.line.index + 2]
    is_stray = (
        following and following[0].paragraph == last.line.paragraph and _is_only_a_tag(following[0], clauses)
    )
    return following[0].words if is_stray else []


def _is_only_a_tag(line: Line, clauses: Mapping[Word, Clause]) -> bool:
    """True for the second sentence of «"Hello." Tom said.»"""
    verbs = [word for word in line.words[:7] if word in clauses]
    if len(verbs) > 1 and verbs[0].lemma == "hear":
        del verbs[0]
    if not verbs or any(word.speech for word in line.words) or line.words[-1].text in (",", ":"):
        return False
    return verbs[0].lemma in cues.REPORTING and not verbs[0].child("ccomp", "xcomp")
