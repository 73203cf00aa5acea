"""The character model's training: both losses at once."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from talewright.papers.character.network import STRANGER, Acquaintance, Act, Config
from talewright.papers.character.planner import CharacterPlanner
from talewright.papers.character.turns import Profile, Turn, tokens_in, turns_of
from talewright.papers.event2event.corpus import require_examples, stories_to_learn
from talewright.papers.event2event.lessons import vocabulary_of
from talewright.papers.event2event.settings import CharacterSettings
from talewright.reading.event_stories import EventStory, character_index
from talewright.research.training.loop import train_loop
from talewright.research.training.objective import Objective
from talewright.research.training.run import Run

# Everyone in a new story is a stranger, so an acquaintance is often shown as one.
_AS_STRANGER = 0.5
# The verb is one term beside a sentence's many, and would be drowned by them.
_VERB_WEIGHT = 3


class TurnLoss(Objective[Act]):
    def __init__(self, model: CharacterPlanner, faceless: float) -> None:
        super().__init__()
        self.model, self.faceless = model, faceless

    def num_terms(self, example: Act) -> int:
        return len(example.example.target) + 1 + _VERB_WEIGHT

    def forward(self, examples: Sequence[Act]) -> Tensor:
        shown = None
        if self.training:
            strange, withheld = torch.rand(2, len(examples))
            examples = [
                act._replace(who=STRANGER) if draw < _AS_STRANGER else act
                for act, draw in zip(examples, strange.tolist(), strict=True)
            ]
            shown = (withheld >= self.faceless).to(self.model.network.device)
        verbs, words = self.model.losses(examples, shown)
        return _VERB_WEIGHT * verbs.sum() + words.sum()


build = CharacterPlanner


def fit(data: Path, settings: CharacterSettings, run: Run) -> CharacterPlanner:
    stories = stories_to_learn(data, settings.cut, settings.held_out, run)
    turns, checks = (
        [
            ((at, turn.met[0]), turn)
            for at, story in enumerate(part)
            for turn in turns_of(story, settings.context)
        ]
        for part in (stories.training, stories.validation)
    )
    require_examples(turns, checks)
    vocabulary = vocabulary_of(tokens_in(stories.training), settings.words)
    verbs = Counter(turn.verb for _, turn in turns if turn.verb in vocabulary)
    require_examples([*verbs])
    busiest = [key for key, _ in Counter(key for key, _ in turns).most_common(settings.characters)]
    last_turns = dict(turns)
    config = Config.model_validate(
        settings.model_dump(include={"cut", "context", "character_width"})
        | {
            "words": vocabulary.words,
            "shape": settings.lstm_config,
            "design": run.recipe.method,
            "verbs": dict(verbs.most_common()),
            "other_verbs": len(turns) - verbs.total(),
            "acquaintances": [_acquaintance(stories.training[key[0]], last_turns[key]) for key in busiest],
        }
    )
    model, places = CharacterPlanner(config), {key: place for place, key in enumerate(busiest, 1)}
    acts = [model.act(turn, places.get(key, STRANGER)) for key, turn in turns]
    model.prime([act.example.target for act in acts], settings, run)
    objective, validation = TurnLoss(model, settings.faceless), [model.act(turn) for _, turn in checks]
    train_loop(run, "turns", objective, acts, validation, settings, on_best=run.checkpointer(model))
    return model


def _acquaintance(story: EventStory, last: Turn) -> Acquaintance:
    profile = Profile(*(tuple(dict.fromkeys(part)) for part in last.profile))
    return Acquaintance(story.cast[character_index(last.met[0]) or 0].name, story.title, profile)


__all__ = ["Config", "build", "fit"]
