"""What a character would do next, why, and whom they are like."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from talewright.errors import warn
from talewright.papers.character.network import STRANGER, CharacterNetwork, lesson_of
from talewright.papers.character.turns import LONGEST, Profile, Turn
from talewright.papers.event2event.lessons import ANY, CHARACTERS, ENDING, NEVER
from talewright.reading.event_stories import Tokens
from talewright.reading.inflection import PRONOUN_FORMS
from talewright.reading.lexicon import hypernyms
from talewright.runtime.progress import batches
from talewright.suggesting.memory import Memory
from talewright.suggesting.steps import Action, Idea, Neighbour, Portrait, dull_verbs

_BEAM = 5
_VERBS_AT_ONCE, _VERBS_TRIED = 6, 48
_SHOWN = 5
# How far the choice leans to what this character does more than others would, and how far to chance.
_IN_CHARACTER, _WHIM = 3.0, 0.5
_WORTH_TELLING = 1.05
# Whoever acts comes first, and "Rex brought" is the likeliest of sentences but too short to be one.
_OPENING = ({ANY: NEVER, CHARACTERS[0]: 0.0}, *[dict.fromkeys((ENDING, "and", *",;:.!?-"), NEVER)] * 2)
_BECAUSE = {
    "described": "“{}” describes them",
    "does": "“{}” is something they have done",
    "undergoes": "“{}” has been done to them",
}


class CharacterPlanner(CharacterNetwork):
    def ideas(self, memory: Memory, who: str | None, seed: int) -> Iterator[Idea]:
        turn = self.turn_for(memory, who)
        own, anyones = (each[0].cpu() for each in self.action_chances([turn]))
        whim = -torch.rand(len(own), generator=torch.Generator().manual_seed(seed)).log().neg().log()
        ranked = self._lively((own + _IN_CHARACTER * (own - anyones) + _WHIM * whim), _VERBS_TRIED)
        reasons = self._reasons(turn, memory.spelled(turn.met[0]), ranked, own - anyones)
        for verbs in batches(ranked, _VERBS_AT_ONCE):
            for verb, versions in zip(verbs, self._sentences(turn, verbs, memory), strict=True):
                texts = self.texts(versions, turn, memory)
                yield Idea(texts=texts, why=reasons[verb], verb=self.verbs[verb])

    def turn_for(self, memory: Memory, who: str | None) -> Turn:
        """A word that the model never saw gives way to the nearest kind of thing that it knows."""
        turn = super().turn_for(memory, who)
        kinds = ((word, *hypernyms(word)) for word in turn.profile.described)
        known = (next((kind for kind in each if kind in self.vocabulary), None) for each in kinds)
        return turn._replace(profile=turn.profile._replace(described=tuple(filter(None, known))))

    def warn_of_unknown(self, words: Tokens) -> None:
        unknown = [word for word in words if not any(w in self.vocabulary for w in (word, *hypernyms(word)))]
        if unknown:
            warn(
                f"The character model does not know these words, and goes by the rest: {', '.join(unknown)}."
            )

    @torch.inference_mode()
    def portrait(self, memory: Memory, who: str) -> Portrait:
        turn, others = self.turn_for(memory, who), self.config.acquaintances
        profiles = [
            [*map(self.known, profile)] for profile in (turn.profile, *(one.profile for one in others))
        ]
        vectors = self.character_vectors(profiles, [STRANGER, *range(1, len(others) + 1)])
        vectors = torch.nn.functional.normalize(vectors - vectors[1:].mean(0))
        nearest: dict[str, Neighbour] = {}
        for likeness, one in sorted(
            zip((vectors[1:] @ vectors[0]).tolist(), others, strict=True), reverse=True
        ):
            nearest.setdefault(
                one.name, Neighbour(name=one.name, story=one.story, likeness=round(likeness, 2))
            )
        chances = self.action_chances([turn])[0][0].exp()
        return Portrait(
            name=memory.spelled(who),
            neighbours=tuple(nearest.values())[:_SHOWN],
            actions=tuple(
                Action(verb=self.verbs[at], chance=round(float(chances[at]), 3))
                for at in self._lively(chances, _SHOWN)
            ),
        )

    def _lively(self, scores: Tensor, count: int) -> list[int]:
        ranked = scores.argsort(descending=True).tolist()
        return [at for at in ranked if at and self.verbs[at] not in dull_verbs()][:count]

    @torch.inference_mode()
    def _sentences(self, turn: Turn, verbs: Sequence[int], memory: Memory) -> list[list[Tokens]]:
        characters, encoded = self.read([self.act(turn)] * len(verbs))
        given = self.given(encoded, characters, torch.tensor(verbs, device=characters.device))
        lessons, wishes = [lesson_of(turn)] * len(verbs), [self.wishes(turn, memory)] * len(verbs)
        return self.likeliest(lessons, LONGEST, beam=_BEAM, wishes=wishes, opening=_OPENING, encoded=given)

    def _reasons(self, turn: Turn, name: str, verbs: list[int], gains: Tensor) -> dict[int, str]:
        """Find the word of the profile without which each verb would lose most."""
        facts = [
            (part, word)
            for part in Profile._fields
            for word in dict.fromkeys(getattr(turn.profile, part))
            if word not in PRONOUN_FORMS
        ]
        lacking = [
            turn.profile._replace(**{part: tuple(w for w in getattr(turn.profile, part) if w != word)})
            for part, word in facts
        ]
        chances = self.action_chances([turn, *(turn._replace(profile=each) for each in lacking)])[0]
        losses, culprits = (chances[0] - chances).max(0)
        reasons = {}
        for verb in verbs:
            action, times = f"“{self.verbs[verb].capitalize()}”", float(gains[verb].exp())
            if times < _WORTH_TELLING or not losses[verb] > 0:
                reasons[verb] = f"{action} follows from the story so far, and would for anyone."
                continue
            part, word = facts[int(culprits[verb]) - 1]
            is_habit = (part, word) == ("does", self.verbs[verb])
            because = "they have done it before" if is_habit else _BECAUSE[part].format(word)
            reasons[verb] = (
                f"{action} is {times:.1f} times as likely for {name} as for just anyone, "
                f"most of all because {because}."
            )
        return reasons
