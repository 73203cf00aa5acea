"""Who "he", "she", "it" and "they" are."""

from talewright.reading import cues
from talewright.reading.characters.entities import Entity
from talewright.reading.characters.evidence import is_vocative
from talewright.reading.characters.memory import Memory
from talewright.reading.syntax.nouns import substance
from talewright.reading.syntax.words import SUBJECT, Word

_LARGEST_GROUP = 20
# Someone who has not been mentioned for more sentences than this is no longer one of "them all".
_LONGEST_ABSENCE = 15


def antecedent(word: Word, pronoun: str, memory: Memory) -> Entity | None:
    """Return what a third-person pronoun stands for. `pronoun` is its subject form."""
    if pronoun == "it" and _is_empty(word):
        return None
    verb = word.verb_above()
    subject = _subject_of(verb) if verb else None
    own = subject.entity if subject and subject is not word.first_conjunct() else None
    is_their_own = pronoun == "they" and (word.dep == "poss" or word.lower.endswith("selves"))
    if subject and own and is_their_own and subject.child("conj"):
        return group([partner.entity for partner in subject.with_conjuncts() if partner.entity])
    if own and word.lower.endswith(("self", "selves")):
        return own
    candidates = [*memory.beings, *(memory.things if pronoun in ("it", "they") else ())]
    if pronoun == "they" and (pair := _two_together(memory)):
        candidates.append(pair)
    scores = {
        entity: fit * memory.salience(entity) * _topicality(entity, word)
        for entity in candidates
        if (fit := _fit(entity, word, pronoun))
    }
    if own in scores and own:
        scores[own] *= _binding(word, verb)
    if pronoun in ("he", "she") and not word.speech:
        _prefer_known(scores, pronoun, own)
    best = max(scores, key=scores.__getitem__, default=None)
    if pronoun == "they" and _is_all(word) and (best is None or (best.alive and best.members)):
        best = _everyone(memory, but=own if own and not own.members else None) or best
        if best:
            return best
    return best if best and scores[best] > 0 else _later_name(word, pronoun)


def _prefer_known(scores: dict[Entity, float], pronoun: str, own: Entity | None) -> None:
    """After "Priya gives Ben a ball", "he" is Ben: nothing says that Priya is "he"."""
    known = [
        entity.last_seen
        for entity, score in scores.items()
        if score and pronoun == (entity.pronoun or entity.likely_pronoun)
    ]
    for entity in scores:
        is_unknown = not (entity.pronoun or entity.likely_pronoun)
        if is_unknown and entity is not own and entity.last_seen <= max(known, default=-1):
            scores[entity] *= 0.3


def _is_all(word: Word) -> bool:
    """True for "they all", "they were all" and "all of them"."""
    if word.dep == "poss" or word.speech:
        return False
    after = word.beside(2 if word.beside(1) in cues.AUXILIARIES else 1)
    return after == "all" or (word.beside(-2), word.beside(-1)) == ("all", "of")


def _everyone(memory: Memory, but: Entity | None) -> Entity | None:
    """Return all whom the narration has lately shown, if they are more than a pair."""
    present = [
        entity
        for entity in memory.beings
        if memory.now - entity.last_seen <= _LONGEST_ABSENCE
        and not (entity.members or entity.is_narrator or entity is but)
        and any(not word.speech and word.dep != "poss" for word in entity.mentions[-10:])
        and (entity.names or entity.given or any(word.dep in SUBJECT for word in entity.mentions[-10:]))
    ]
    return group(present) if len(present) > 2 else None


def _topicality(entity: Entity, pronoun: Word) -> float:
    """In speech, a pronoun means someone just spoken of rather than someone standing by."""
    last = entity.mentions[-1] if entity.alive and entity.mentions and pronoun.speech else None
    return (
        8
        if last and last.speech and pronoun.line.index - last.line.index < 4 and not is_vocative(last)
        else 1
    )


def group(parts: list[Entity]) -> Entity:
    members = tuple(dict.fromkeys(one for part in parts for one in part.individuals()))[:_LARGEST_GROUP]
    return Entity(alive=any(member.alive for member in members), count=None, members=members)


def _subject_of(verb: Word) -> Word | None:
    for word in (verb, *verb.ancestors()):
        if subject := word.child(*SUBJECT):
            return subject
        if word.dep not in ("conj", "xcomp", "advcl", "pcomp", "prep") or (
            word.head.child("dobj") and word.dep == "xcomp"
        ):
            break
    return None


def _binding(word: Word, verb: Word | None) -> float:
    """In "Tom hugs him" he is not Tom; in "Tom hugs his dog" and "with him" he probably is."""
    role = word.first_conjunct()
    if word.dep == "poss" and _is_witnessed(word.head):
        return 0.05
    if word.dep == "poss":
        return 1 if role.head.first_conjunct().dep in SUBJECT else 3
    if role.dep == "pobj":
        is_near = role.head.lower in ("behind", "around", "before", "above", "beside", "with", "of", "under")
        return 0.5 if is_near or role.head.head is not verb else 0
    return 0


def _is_witnessed(noun: Word) -> bool:
    """True for "saw her tears" and "heard his cry", which are somebody else's."""
    return noun.dep == "dobj" and noun.head.lemma in cues.WITNESSING and noun.lemma in cues.SIGNS_OF_FEELING


def _fit(entity: Entity, word: Word, pronoun: str) -> float:
    """How well the pronoun suits the entity, from 0 (not at all) to 1."""
    if entity.is_narrator or any(member.is_narrator for member in entity.members):
        return 0
    role = word.head.head if word.head.lower == "of" and substance(word.head.head) is word else word
    is_agent = role.dep == "nsubj" and (role.head.lemma in cues.THINKING or role.head.lemma in cues.BODILY)
    if entity.count != 1:
        if pronoun != "they" or entity.alive:
            return pronoun == "they"
        return 0.02 if is_agent or word.dep == "poss" else 0.2 if word.dep == "nsubj" else 1
    if entity.pronoun == pronoun or pronoun == "they":
        return entity.pronoun == pronoun
    is_someone = bool(entity.names or entity.given)
    if pronoun == "it":
        if not entity.alive:
            return 0.05 if is_agent else 1
        if entity.human or entity.pronoun or (is_someone and not entity.kind):
            return 0
        return 0.4 if is_someone else 0.8
    if entity.pronoun:
        # An animal may be "it" in one sentence and "he" in the next.
        return 0.1 if entity.pronoun == "it" else 0
    if entity.likely_pronoun:
        return 1 if entity.likely_pronoun == pronoun else 0.1
    return 0.75 if is_someone else 0.4 if entity.human else 0.3


def _two_together(memory: Memory) -> Entity | None:
    """Return the two most prominent characters, whom "they" may mean though they were never paired."""
    single = sorted(
        (entity for entity in memory.beings if entity.count == 1 and not entity.is_narrator),
        key=memory.salience,
    )[-2:]
    if len(single) < 2:
        return None
    pair = group(single[::-1])
    pair.salience, pair.last_seen = memory.salience(single[0]), memory.now
    return pair


def _is_empty(it: Word) -> bool:
    """Whether "it" stands for nothing: "it was raining", "it was time to go", "it is fun to swim"."""
    verb = it.head
    if it.dep not in SUBJECT:
        return False
    complement = verb.child("attr", "acomp")
    if verb.lemma in cues.WEATHER_AND_TIME or (complement and complement.lemma in cues.WEATHER_AND_TIME):
        return True
    is_linking = verb.lemma in ("be", "seem", "happen", "appear")
    return is_linking and (verb.child("attr", "ccomp") or (complement and verb.child("xcomp"))) is not None


def _later_name(word: Word, pronoun: str) -> Entity | None:
    """Return Tom for "When he woke, Tom was hungry"."""
    for later in word.line.words[word.index : word.index + 20]:
        if later.entity and later.dep in SUBJECT and _fit(later.entity, word, pronoun) > 0.5:
            return later.entity
    return None
