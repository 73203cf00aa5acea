"""What the character model is given of a story, and what its network does with it."""

import pytest
import torch

from talewright.papers.character.config import CharacterConfig
from talewright.papers.character.data import Profile, story_turns, vocabulary_tokens
from talewright.papers.character.model import CharacterModel
from talewright.reading.event_stories import to_event_story
from talewright.reading.reader import read_pages
from talewright.research.datasets.event_stories import build_vocabulary
from talewright.research.layers.config import LSTMConfig


@pytest.fixture(scope="module")
def story():
    text = "Mia found a kite. Tom hugged Mia. Mia laughed. Mia was brave. Mia ran."
    return to_event_story(read_pages([text]), "clauses")


def untrained(story, method):
    torch.manual_seed(0)
    config = CharacterConfig(
        words=build_vocabulary(vocabulary_tokens([story, story]), 100).words,
        lstm=LSTMConfig(width=8),
        method=method,
        cut="clauses",
        context=32,
        character_width=4,
        verbs={"find": 3, "laugh": 2, "run": 1},
        unknown_verbs=2,
        characters=(),
    )
    return CharacterModel(config).eval()


def test_a_profile_holds_nothing_that_is_still_to_come(story):
    turns = [turn for turn in story_turns(story, 32) if turn.verb != "hug"]
    assert [turn.verb for turn in turns] == ["find", "laugh", "be", "run"]
    assert [turn.profile.does for turn in turns[:3]] == [(), ("find",), ("find", "laugh")]
    assert [turn.profile.undergoes for turn in turns[:2]] == [(), ("hug",)]
    assert ["brave" in turn.profile.described for turn in turns] == [False, False, False, True]


def test_a_padded_batch_matches_scoring_each_turn_alone(story):
    model, turns = untrained(story, "character"), [*story_turns(story, 32)]
    alone = [model.turn_nll([turn])[0] for turn in turns]
    # Only the order of float32 additions differs.
    torch.testing.assert_close(torch.tensor(model.turn_nll(turns)), torch.tensor(alone), atol=1e-4, rtol=0)


@pytest.mark.parametrize("method", ["character", "no-character"])
def test_the_profile_reaches_the_verb_and_the_sentence_unless_it_is_ablated(story, method):
    model, turn = untrained(story, method), [*story_turns(story, 32)][-1]
    own, blank = (model.turn_nll([each])[0] for each in (turn, turn._replace(profile=Profile())))
    assert [a != b for a, b in zip(own, blank, strict=True)] == [method == "character"] * 2
