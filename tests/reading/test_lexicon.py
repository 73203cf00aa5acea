import pytest

from talewright.reading.lexicon import hypernym_synsets, hypernyms, noun_class, verb_class

CLASSES = {
    "animal": "crab mouse bat kid chicken duck seal fish tiger donkey turtle whale crane mole trout animal",
    "person": "queen girl farmer grandma shepherd person",
    "artifact": "kite table ring drum robot teddy_bear",
    "food": "mango cake fig lettuce ice_cream",
    "plant": "tree rose palm plant",
    "location": "park",
}


@pytest.mark.parametrize("name", CLASSES)
def test_story_nouns_have_their_story_sense(name: str) -> None:
    nouns = CLASSES[name].split()
    assert {noun: noun_class(noun) for noun in nouns} == dict.fromkeys(nouns, name)


def test_hypernyms_are_wordnets_from_the_nearest_up() -> None:
    assert hypernym_synsets("wolf")[:3] == ("canine.n.02", "carnivore.n.01", "placental.n.01")
    assert hypernyms("Teddy Bear") == (
        "plaything",
        "artifact",
        "whole",
        "object",
        "physical entity",
        "entity",
    )


@pytest.mark.parametrize("word", ["", "\t", "anansi", "민준", "aaaa", "zzzz", "cra"])
def test_an_unknown_word_has_nothing(word: str) -> None:
    assert (hypernyms(word), noun_class(word), verb_class(word)) == ((), None, None)


def test_the_first_and_last_rows_can_be_found() -> None:
    assert (verb_class("abandon"), verb_class("zoom")) == ("leave-51.2", "run-51.3.2")


@pytest.mark.parametrize(
    ("verb", "name"),
    [
        ("walk", "run-51.3.2"),
        ("give", "give-13.1"),
        ("eat", "eat-39.1"),
        ("eat up", "eat-39.1"),
        ("say", "say-37.7"),
    ],
)
def test_verbs_have_their_verbnet_class(verb: str, name: str) -> None:
    assert verb_class(verb) == name
