"""What a reader has in mind at each point: who and what has been mentioned, and how prominently."""

from collections import defaultdict, deque
from collections.abc import Iterable

from talewright.reading.characters.entities import Entity
from talewright.reading.syntax.nouns import substance
from talewright.reading.syntax.words import SUBJECT, Word

_FADE_PER_SENTENCE = 0.7
_CARRIED_OVER = 0.25
_IN_SPEECH = 0.15
# Only so many are kept in mind, which keeps the time linear in the text.
_BEINGS, _THINGS, _PER_NOUN = 16, 10, 6


class Memory:
    def __init__(self) -> None:
        self.now = 0
        self.beings: dict[Entity, None] = {}
        self.things: dict[Entity, None] = {}
        self._by_noun: defaultdict[str, deque[Entity]] = defaultdict(lambda: deque(maxlen=_PER_NOUN))

    def salience(self, entity: Entity) -> float:
        return entity.salience * _FADE_PER_SENTENCE ** min(self.now - entity.last_seen, 60)

    def most_salient(self, entities: Iterable[Entity]) -> Entity | None:
        return max(entities, key=self.salience, default=None)

    def called(self, noun: str) -> list[Entity]:
        """Return those for whom this noun has been used."""
        return [entity.members[0] if len(entity.members) == 1 else entity for entity in self._by_noun[noun]]

    def call(self, entity: Entity, noun: str) -> None:
        if noun not in entity.nouns:
            entity.nouns.append(noun)
        if entity in self._by_noun[noun]:
            self._by_noun[noun].remove(entity)
        self._by_noun[noun].append(entity)

    def stop_calling(self, entity: Entity, noun: str) -> None:
        if noun in entity.nouns:
            entity.nouns.remove(noun)
        if entity in self._by_noun[noun]:
            self._by_noun[noun].remove(entity)

    def note(self, entity: Entity, word: Word, share: float = 1) -> None:
        """Bring an entity to mind, as far as the word's place in its sentence does."""
        before = self.salience(entity)
        entity.salience = max(before, share * _prominence(word, entity) + _CARRIED_OVER * before)
        entity.last_seen = self.now
        recent, limit = (self.beings, _BEINGS) if entity.alive else (self.things, _THINGS)
        recent[entity] = None
        if len(recent) > limit:
            del recent[min(recent, key=self.salience)]


def _prominence(word: Word, entity: Entity) -> float:
    role = word.first_conjunct()
    if role.dep == "appos":
        role = role.head
    elif role.head.lower == "of" and substance(role.head.head) is role:
        role = role.head.head
    if role.dep in SUBJECT or (role.dep == "attr" and role.head.child("expl")):
        weight = 0.7 if role.head.dep in ("relcl", "ccomp") else 1.0
    elif role.dep in ("dobj", "dative", "attr", "oprd"):
        weight = 0.55 if entity.alive else 0.9
    else:
        weight = 0.4 if role.dep == "poss" else 0.35
    # Of two alike, the later is the nearer.
    return (weight + 0.002 * min(word.index, 50)) * (_IN_SPEECH if word.speech and entity.alive else 1)
