"""The character's vector, the action predictor and the sentence generator."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding_bag, linear

from talewright.papers.character import continuer
from talewright.papers.character.turns import LONGEST, Profile, Turn
from talewright.papers.event2event.lessons import Lesson
from talewright.papers.event2event.translator import AT_ONCE
from talewright.reading.event_stories import Tokens
from talewright.research.layers.functional import pad_batch
from talewright.research.layers.seq2seq import EncoderOutput, Seq2SeqExample
from talewright.research.layers.vocabulary import PAD, UNK
from talewright.runtime.progress import batches

STRANGER = 0

# So many made-up words or deeds of an average character, which keep a short profile from counting for much.
_AVERAGE_WORDS, _AVERAGE_DEEDS = 2, 10
# The predictor learns its characters by heart, and is too sure of a new one unless their vector is shortened.
_TRUST = 0.4


class Acquaintance(NamedTuple):
    """A character from the training stories."""

    name: str
    story: str
    profile: Profile


class Config(continuer.Config, frozen=True):
    character_width: PositiveInt
    verbs: dict[str, PositiveInt]
    """How often each was done in training, the commonest first."""
    other_verbs: NonNegativeInt
    acquaintances: tuple[Acquaintance, ...]


class Act(NamedTuple):
    """A turn in numbers."""

    example: Seq2SeqExample
    profile: tuple[list[int], ...]
    deeds: list[int]
    """The places of the verbs that they have done, in order."""
    verb: int
    who: int = STRANGER
    """Their place among the acquaintances, from 1."""


class CharacterNetwork(continuer.Continuer):
    config: Config

    def __init__(self, config: Config) -> None:
        width, own = config.shape.width, config.character_width
        super().__init__(config, own + width)
        self.config = config
        self.verbs = ("[UNK]", *config.verbs)
        self._verb_places = {verb: place for place, verb in enumerate(self.verbs)}
        self.verb_tokens: Tensor
        self.register_buffer(
            "verb_tokens", torch.tensor(self.vocabulary.to_ids(self.verbs)), persistent=False
        )
        seen = torch.tensor([config.other_verbs, *config.verbs.values()]) + 0.5
        self.verb_shares: Tensor
        self.register_buffer("verb_shares", seen / seen.sum(), persistent=False)
        self.from_profile = nn.Linear(len(Profile._fields) * width, own, bias=False)
        self.own_part = nn.Embedding(1 + len(config.acquaintances), own, padding_idx=STRANGER)
        nn.init.zeros_(self.own_part.weight)
        self.predictor = nn.Sequential(nn.Linear(own + width, width), nn.Tanh())
        self.verb_bias = nn.Parameter(self.verb_shares.log())
        self.habit_weights = nn.Parameter(torch.full((2,), 0.5))

    def act(self, turn: Turn, who: int = STRANGER) -> Act:
        profile = tuple(map(self.known, turn.profile))
        *deeds, verb = (self._verb_places.get(each, 0) for each in (*turn.profile.does, turn.verb))
        return Act(self.example(lesson_of(turn)), profile, deeds, verb, who)

    def known(self, words: Tokens) -> list[int]:
        return [number for number in self.vocabulary.to_ids(words) if number != UNK]

    def character_vectors(self, profiles: Sequence[Sequence[list[int]]], who: Sequence[int]) -> Tensor:
        """The mean word vector of each part of a profile, and for an acquaintance what was learnt besides."""
        network = self.network
        parts = pad_batch([[PAD, *part] for profile in profiles for part in profile], network.device)
        sums = embedding_bag(parts, network.embedding.weight, mode="sum", padding_idx=PAD)
        means = sums * network.config.width**0.5 / ((parts != PAD).sum(1, keepdim=True) + _AVERAGE_WORDS)
        vectors = self.from_profile(network.dropout(means.view(len(profiles), -1)))
        vectors = vectors + self.own_part(torch.tensor(who, device=network.device))
        shown: Tensor = vectors * (self.config.design == "character")
        return shown

    def habits(self, acts: Sequence[Act]) -> Tensor:
        """Favour what each has done more than others do, and what followed their last deed before.

        A mean of word vectors is too blurred to say that.
        """
        deeds = pad_batch([[0, *each.deeds[::-1]] for each in acts], self.network.device, pad_id=0)
        known, blank = (deeds > 0).float(), self.verb_shares.new_zeros(len(acts), len(self.verbs))
        done = blank.scatter_add(1, deeds, known) / (known.sum(1, keepdim=True) + _AVERAGE_DEEDS)
        followed = blank.scatter_add(1, deeds[:, :-1], known[:, :-1] * (deeds[:, 1:] == deeds[:, 1:2]))
        leanings = torch.stack([done / self.verb_shares, followed], -1).log1p() @ self.habit_weights
        shown: Tensor = leanings * (self.config.design == "character")
        return shown

    def action_logits(self, characters: Tensor, context: Tensor) -> Tensor:
        characters = characters if self.training else _TRUST * characters
        hidden = self.predictor(torch.cat([characters, self.network.dropout(context)], -1))
        return linear(hidden, self.network.embedding(self.verb_tokens), self.verb_bias)

    def read(self, acts: Sequence[Act]) -> tuple[Tensor, EncoderOutput]:
        characters = self.character_vectors([each.profile for each in acts], [each.who for each in acts])
        return characters, self.network.encode([each.example.source for each in acts])

    def given(self, encoded: EncoderOutput, characters: Tensor, verbs: Tensor) -> EncoderOutput:
        return encoded._replace(
            condition=torch.cat([characters, self.network.embed(self.verb_tokens[verbs])], -1)
        )

    def losses(self, acts: Sequence[Act], shown: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return -log p of each verb and each sentence. `shown` is 0 where the character is withheld."""
        characters, encoded = self.read(acts)
        habits = self.habits(acts)
        if shown is not None:
            characters, habits = characters * shown[:, None], habits * shown[:, None]
        verbs = torch.tensor([each.verb for each in acts], device=self.network.device)
        actions = cross_entropy(
            self.action_logits(characters, encoded.final_state) + habits, verbs, reduction="none"
        )
        words = self.network.nll([each.example for each in acts], self.given(encoded, characters, verbs))
        return actions, words.sum(1)

    @torch.inference_mode()
    def action_chances(self, turns: Sequence[Turn]) -> tuple[Tensor, Tensor]:
        """Return the log-probability of every verb in each turn, with the character and without."""
        acts = [*map(self.act, turns)]
        characters, encoded = self.read(acts)
        with_them, without = (
            self.action_logits(each, encoded.final_state) for each in (characters, 0 * characters)
        )
        return (with_them + self.habits(acts)).log_softmax(-1), without.log_softmax(-1)

    @torch.inference_mode()
    def turn_surprises(self, turns: Sequence[Turn]) -> list[tuple[float, float]]:
        losses = (self.losses([*map(self.act, batch)]) for batch in batches(turns, AT_ONCE))
        return [pair for verbs, words in losses for pair in zip(verbs.tolist(), words.tolist(), strict=True)]

    @torch.inference_mode()
    def continuations(self, turns: Sequence[Turn]) -> list[Tokens]:
        characters, encoded = self.read([*map(self.act, turns)])
        verbs = self.action_chances(turns)[0][:, 1:].argmax(-1) + 1
        found = self.likeliest(
            [*map(lesson_of, turns)], LONGEST, encoded=self.given(encoded, characters, verbs)
        )
        return [versions[0] for versions in found]


def lesson_of(turn: Turn) -> Lesson:
    return Lesson((*turn.title, ".", *turn.context), turn.sentence)
