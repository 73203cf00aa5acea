"""Filling a model's placeholders with the story's own names and things."""

import random
import re

import pytest

from talewright.reading.reader import read_pages
from talewright.reading.representations import generalise_noun
from talewright.suggesting.memory import StoryMemory

STORY = "Mia was a girl. She had a kite. Her brother Tom came to Paris. He found a teddy bear."
MIA, TOM = "<CHAR>0", "<CHAR>1"


@pytest.fixture(scope="module")
def memory():
    return StoryMemory.from_reading(read_pages([STORY]))


@pytest.mark.parametrize(
    ("tokens", "sentence"),
    [
        (f"{MIA} hugged {TOM}", "Mia hugged Tom."),
        (f"{MIA} lost {MIA} 's kite", "Mia lost her kite."),
        (f"{TOM} took {MIA} 's kite and {MIA} cried .", "Tom took Mia's kite and she cried."),
        (f"{TOM} hurt {TOM}", "Tom hurt himself."),
        (f"{TOM} took the kite with {TOM}", "Tom took the kite with him."),
        (f"{MIA} and {TOM} was glad", "Mia and Tom were glad."),
        (f"{MIA} walk home", "Mia walked home."),
        (f"{MIA} puts the kite kite down", "Mia put the kite down."),
        (f"{MIA} still smiled", "Mia still smiled."),
        (f"{MIA} were in paris", "Mia was in Paris."),
        (f"{MIA} ate a apple with an friend", "Mia ate an apple with a friend."),
    ],
)
def test_tokens_become_a_grammatical_sentence(memory, tokens, sentence):
    assert memory.detokenise(tuple(tokens.split())) == sentence


@pytest.mark.parametrize(
    ("story", "tokens", "sentence"),
    [
        ("Pip is a dog. He hides.", "<CHAR>0 walk home", "Pip walks home."),
        ("Pip is a dog. He hides.", "<CHAR>0 went home", "Pip goes home."),
        ("I like school. I sing.", "<CHAR>0 was glad", "I am glad."),
        ("The crow sang. The crow laughed.", "<CHAR>0 ate <CHAR>0 's food", "The crow ate its food."),
        ("Ann and her grandmother sang.", "<CHAR>0 hugged <CHAR>1", "Ann hugged her grandmother."),
        ("Ann and her grandmother sang.", "<CHAR>0 hugged her <CHAR>1", "Ann hugged her grandmother."),
        ("Ann and her grandmother sang.", "<CHAR>0 hugged the <CHAR>1", "Ann hugged her grandmother."),
    ],
)
def test_a_sentence_takes_the_storys_tense_and_pronouns(story, tokens, sentence):
    assert StoryMemory.from_reading(read_pages([story])).detokenise(tuple(tokens.split())) == sentence


@pytest.mark.parametrize("who", ["The ants", "The children", "The fox", "Mia"])
def test_a_character_is_recognised_in_a_new_sentence(who):
    memory = StoryMemory.from_reading(read_pages([f"{who} found a crumb. {who} laughed."]))
    ((event, tokens),) = memory.extract_events(f"{who} went to the nest.")
    assert (event.subject, tokens) == (f"@{memory.cast[0].id}", ("<CHAR>0", "go", "∅", "nest"))


def test_a_group_stays_plural_when_it_is_given_as_cast():
    story = ["Two frogs want to swim. They jump."]
    memory = StoryMemory.from_reading(read_pages(story, StoryMemory.from_reading(read_pages(story)).cast))
    assert memory.detokenise(("<CHAR>0", "goes", "home")) == "The frogs go home."


def test_a_general_noun_is_the_storys_own_thing_before_the_default(memory):
    toy, fruit = generalise_noun("kite"), generalise_noun("apple")
    defaults = {toy: "ball", fruit: "pear"}
    assert memory.fill_classes((TOM, "give", toy, fruit), defaults) == (
        TOM,
        "give",
        "bear",
        "pear",
    )  # The later toy.
    assert memory.fill_classes((TOM, "give", toy, fruit), {}) is None


def test_whoever_acted_last_comes_first(memory):
    assert [memory.name_of(token) for token in memory.characters] == ["Tom", "Mia"]


def test_no_placeholder_survives_in_a_sentence(memory):
    rng = random.Random(2)
    fillable = [MIA, TOM, "the", "a", "kite", "saw", "'s", ",", "and", "bear", generalise_noun("kite")]
    empty = ["<CHAR>5", "<WORD>0+ed", "<LOCATION>0", "[UNK]", "∅", "feline.n.01", "get-13.5.1", "<PAST>"]
    for _ in range(500):
        tokens = (MIA, *rng.choices(fillable, k=4), *rng.sample(empty, rng.randrange(2)))
        filled = memory.fill_classes(tokens, {})
        sentence = filled and memory.detokenise(filled)
        assert (sentence is None) == (tokens[-1] in empty), tokens
        assert not re.search(r"[<>\[\]∅\d_]", sentence or "")
