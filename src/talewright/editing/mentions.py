"""Which words of a text refer to one character, and which are ambiguous.

Coreference from `reading` settles most. It is overruled where the hero, or the last sentence's subject,
is the safer guess.
"""

from functools import cached_property

from talewright.reading import cues
from talewright.reading.document import SUBJECT_DEPS, Entity, Word
from talewright.reading.inflection import PRONOUN_FORMS, is_gendered, noun_for_pronouns
from talewright.reading.reader import Analysis
from talewright.reading.syntax import nouns
from talewright.story import Character

_WINDOW_SENTENCES = 2
_CHILD_NOUNS = ("boy", "girl", "son", "daughter", "grandson", "granddaughter")


class CharacterMentions:
    def __init__(self, analysis: Analysis, who: Character) -> None:
        self.analysis, self._who = analysis, who
        self.words = [word for line in analysis.sents for word in line.words]
        self._entity = next((each for each in analysis.cast if each.given and each.given.id == who.id), None)
        self.pronouns = who.pronouns or (self._entity.pronoun if self._entity else None)

    def refers_to(self, word: Word | None) -> bool:
        people = word.entity.individuals() if word and word.entity else []
        return len(people) == 1 and people[0] in self._own_entities

    def is_own_pronoun(self, word: Word) -> bool:
        if not self._matches_pronouns(word):
            return False
        if self.pronouns in ("they", "it"):
            return self.refers_to(word)
        if word.speech and word.speech.speaker in self._own_entities and self._rivals:
            return False
        if word.lower_at(-1) == "and" and (partner := word.neighbour(-2)) and partner.is_name:
            return self.refers_to(partner)  # "Tom and his mother".
        topic = self._topic(word)
        if word.entity is None or not word.entity.is_animate or self.refers_to(word):
            return not (topic and self._may_be(topic, word) and topic.entity and not topic.entity.pronoun)
        if (
            topic
            and self.refers_to(topic)
            and topic.dep in SUBJECT_DEPS
            and not _is_named_between(topic, word)
        ):
            return True
        return self._has_distant_antecedent(word)

    def is_called(self, noun: Word) -> bool:
        """Whether a noun such as "girl" says what they are."""
        role = noun.first_conjunct()
        naming = [name for verb in noun.children_by("acl") for name in verb.children_by("oprd", "dobj")]
        linked = {"attr": role.head.first_conjunct().child(*SUBJECT_DEPS), "appos": role.head}.get(role.dep)
        beside = name if (name := noun.neighbour(1)) and name.is_name else None
        if any(map(self.refers_to, (noun, linked, noun.child("appos"), beside, *naming))):
            return True
        # "Good girl!" and "You are a brave girl", where there is only one.
        is_only = all(each.kind != noun.lower or each in self._own_entities for each in self.analysis.cast)
        is_said_to_them = role.dep == "attr" or nouns.article_of(noun) not in ("a", "an", "the")
        return noun.lower == self._who.kind and is_only and bool(noun.speech) and is_said_to_them

    @cached_property
    def ambiguous_pages(self) -> list[int]:
        """The pages where a pronoun might go either way, or a plural such as "girls" may include them."""
        return sorted({word.sent.page for word in self.words if self._is_ambiguous(word)})

    def _is_ambiguous(self, word: Word) -> bool:
        if word.tag == "NNS" and is_gendered(word.lemma):
            return word.lemma == noun_for_pronouns(word.lemma, self.pronouns)
        if word.lower in self._kinds and is_gendered(word.lower) and not (word.entity and word.entity.names):
            return not (self.is_called(word) or _is_indefinite(word))
        if not self._matches_pronouns(word):
            return False
        if (topic := self._topic(word)) and self._may_be(topic, word):
            return True
        if not self._rivals:
            return False
        named = self._named_near(word)
        is_rival_near = any(each.entity in self._rivals and each.dep != "attr" for each in named)
        if self.is_own_pronoun(word):
            return is_rival_near
        return self.pronouns not in ("they", "it") and (not is_rival_near or any(map(self.refers_to, named)))

    def _named_near(self, word: Word) -> list[Word]:
        near = self.analysis.sents[max(word.sent.index - _WINDOW_SENTENCES, 0) : word.sent.index + 1]
        return [each for line in near for each in line.words if each.entity and not each.is_pronoun]

    def _topic(self, pronoun: Word) -> Word | None:
        """Return the last living subject in the narration before it, or their own name if that is later."""
        earlier = [
            word
            for word in self._named_near(pronoun)
            if _position(word) < _position(pronoun) and not (word.speech or pronoun.speech)
            if word.entity and word.entity.is_animate and word.entity.count == 1
            if word.dep in SUBJECT_DEPS or (self.refers_to(word) and word.dep != "poss")
        ]
        return earlier[-1] if earlier else None

    def _may_be(self, topic: Word, pronoun: Word) -> bool:
        """As in "Hare was glad. He ran", where nothing but a pronoun could say what Hare is."""
        other = topic.entity
        if not (other and other.names) or self.refers_to(topic) or self.pronouns in ("they", "it"):
            return False
        is_open = other.likely_pronoun in (None, self.pronouns) and not is_gendered(other.kind or "")
        return is_open and pronoun.dep in SUBJECT_DEPS

    def _matches_pronouns(self, word: Word) -> bool:
        return self.pronouns is not None and (
            cues.PRONOUNS.get(word.lower) == self.pronouns
            or word.lower in PRONOUN_FORMS.get(self.pronouns, ())
        )

    def _has_distant_antecedent(self, pronoun: Word) -> bool:
        """Whether the resolved antecedent is on an earlier page, and before this character's last mention."""

        def last_named(*entities: Entity | None) -> tuple[int, int]:
            mentions = (word for each in entities if each for word in each.mentions if not word.is_pronoun)
            return max(
                (each for each in map(_position, mentions) if each < _position(pronoun)), default=(-1, 0)
            )

        other = last_named(pronoun.entity)
        return other[0] < pronoun.sent.page and other < last_named(*self._own_entities)

    @cached_property
    def _kinds(self) -> list[str]:
        """The nouns that could be used in place of their name."""
        kind = self._who.kind
        found = [kind] if kind and kind not in ("girl", "boy") else [*_CHILD_NOUNS]
        return [noun for noun in found if noun_for_pronouns(noun, self.pronouns) == noun]

    @cached_property
    def _own_entities(self) -> set[Entity]:
        """Coreference may take "her son" or "the girl" for one more character."""
        if not self._entity:
            return set()
        others = {word.entity for word in self.words if word.entity} - {self._entity}
        has_peer = any(each.names and each.kind in self._kinds for each in others)
        kinds = () if has_peer else self._kinds
        lines = {word.sent for word in self._entity.mentions if not word.is_pronoun and word.dep != "poss"}
        return {self._entity} | {
            each
            for each in others
            if each.kind in kinds and each.count == 1 and not each.names and each.owner is not self._entity
            if not any(word.sent in lines or _is_indefinite(word) for word in each.mentions if word.is_noun)
        }

    @cached_property
    def _rivals(self) -> set[Entity]:
        """Those others whom the same pronoun could mean."""
        others = {word.entity for word in self.words if word.entity and not self.refers_to(word)}
        if self.pronouns == "they":
            return {each for each in others if each.count != 1 or each.pronoun == "they"}
        if self.pronouns == "it":
            return {each for each in others if not each.human}
        alive = (each for each in others if each.is_animate)
        return {each for each in alive if (each.pronoun or each.likely_pronoun) == self.pronouns}


def _position(word: Word) -> tuple[int, int]:
    return word.sent.page, word.start


def _is_named_between(topic: Word, pronoun: Word) -> bool:
    """Whether the pronoun's resolved antecedent is mentioned between the topic and the pronoun."""
    mentions = pronoun.entity.mentions if pronoun.entity else []
    return any(
        _position(topic) < _position(each) < _position(pronoun) for each in mentions if not each.is_pronoun
    )


def _is_indefinite(noun: Word) -> bool:
    return any(word.lower in ("a", "an", "another", "other", "one") for word in noun.children)
