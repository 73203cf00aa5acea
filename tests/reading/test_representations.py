import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import talewright
from talewright import StoryError
from talewright.reading.reader import read_pages
from talewright.reading.representations import (
    REPRESENTATION_KINDS,
    GenreModel,
    RepresentationKind,
    Row,
    represent,
)

STORY = "Mia gave Ben a kite. Ben thanked Mia. He walked to Paris."


def rows(text: str, kind: RepresentationKind, *, split: bool = False) -> tuple[Row, ...]:
    return represent(read_pages([text]), kind, split_and_prune=split).rows


def test_word_events_are_dictionary_forms_with_gaps() -> None:
    assert [(row.text, *row.events) for row in rows(STORY, "words")] == [
        ("Mia gave Ben a kite.", ("Mia", "give", "kite", "Ben")),
        ("Ben thanked Mia.", ("Ben", "thank", "Mia", None)),
        ("He walked to Paris.", ("Ben", "walk", None, "Paris")),
    ]


def test_numbering_starts_again_in_each_sentence() -> None:
    first, second, last = rows(STORY, "numbered")
    assert first.events == (("<CHAR>0", "give", "kite", "<CHAR>1"),)
    assert first.next_events == second.events == (("<CHAR>0", "thank", "<CHAR>1", None),)
    assert (last.text, last.next_events) == ("<CHAR>0 walked to Paris.", ())


def test_continued_numbering_runs_through_a_pair_and_no_further() -> None:
    first, second, _ = rows(STORY, "continued")
    assert first.next_events == (("<CHAR>1", "thank", "<CHAR>0", None),)
    assert second.events == (("<CHAR>0", "thank", "<CHAR>1", None),)
    assert second.next_events == (("<CHAR>0", "walk", None, "Paris"),)


def test_a_sentence_without_events_is_no_part_of_a_pair() -> None:
    first, middle, last = rows("Mia ran.\n\nOh no!\n\nBen fell.", "continued")
    assert (middle.events, middle.next_events) == ((), ())
    assert (first.next_events, last.events) == (
        (("<CHAR>1", "fall", None, None),),
        (("<CHAR>0", "fall", None, None),),
    )


def test_generalised_events_and_sentences() -> None:
    # In WordNet a kite is a plaything and so an artifact; a mango is an edible fruit and so produce.
    text = "Mia gave Ben a red kite. Ben walked to Paris with his ice cream. Mia found a mango. She ate it."
    gave, walked, _, ate = rows(text, "generalised")
    assert gave.events == (("<CHAR>0", "give-13.1", "artifact.n.01", "<CHAR>1"),)
    assert gave.text == "<CHAR>0 gave <CHAR>1 a red artifact.n.01."
    assert walked.events == (("<CHAR>0", "run-51.3.2", None, "<LOC>"),)
    assert walked.text == "<CHAR>0 walked to <LOC> with <CHAR>0's dessert.n.01."
    assert ate.events == (("<CHAR>0", "eat-39.1", "produce.n.01", None),)


def test_only_nouns_go_through_wordnet() -> None:
    kind, wants = rows("Mia was kind. Mia wanted to walk.", "generalised")
    assert kind.events[0][2] == "kind"
    assert wants.events[0][3] == "run-51.3.2"


@pytest.mark.parametrize(
    ("sentence", "clauses"),
    [
        ("Mia flew a kite over the river.", ["Mia flew a kite"]),
        ("Mia found a shell and gave it to Ben.", ["Mia found a shell", "Mia gave it"]),
        (
            "When the wind blew, the string broke and Ben cried.",
            ["the wind blew", "the string broke", "Ben cried"],
        ),
        ("Mia and Ben ate bread and jam.", ["Mia and Ben ate bread and jam"]),
        ("The crab did not eat or sleep.", ["The crab did not eat", "The crab did not sleep"]),
        ("Ben ate the cake that Mia baked.", ["Ben ate the cake", "Mia baked the cake"]),
        ("Ben met a girl who sold fish.", ["Ben met a girl", "a girl sold fish"]),
        ("Ben met a boy who sang and danced.", ["Ben met a boy", "a boy sang", "a boy danced"]),
        ("Ben knew that Mia was sad.", ["Ben knew", "Mia was sad"]),
        ("Mia wanted to sing and dance.", ["Mia wanted to sing and dance"]),
        ("The kite was caught by a dog in the park.", ["The kite was caught by a dog"]),
    ],
)
def test_split_and_prune(sentence: str, clauses: list[str]) -> None:
    assert [row.text for row in rows(sentence, "words", split=True)] == clauses


def test_a_pruned_phrase_leaves_the_event_too() -> None:
    text = "Mia walked to the shop and gave Ben a coin."
    assert [(row.sentence, *row.events) for row in rows(text, "words", split=True)] == [
        (0, ("Mia", "walk", None, None)),
        (0, ("Mia", "give", "coin", "Ben")),
    ]


@pytest.mark.parametrize("kind", REPRESENTATION_KINDS[1:])
@pytest.mark.parametrize("split", [False, True])
def test_renaming_the_cast_changes_nothing(kind: RepresentationKind, split: bool) -> None:
    text = "Mia met Ben and she smiled. Ben gave Mia a drum because he loved her."
    renamed = text.replace("Mia", "Anna").replace("Ben", "Peter")
    assert rows(text, kind, split=split) == rows(renamed, kind, split=split)


WORDS = st.sampled_from(
    re.findall(r"\S+", 'Mia Ben she who and or but when to not in the dog ran run happy , " .')
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(WORDS, min_size=1, max_size=16))
def test_clauses_of_any_text_hold_only_its_words(words: list[str]) -> None:
    reading = read_pages([" ".join(words)])
    for row in represent(reading, "words", split_and_prune=True).rows:
        assert row.text and set(row.text.split()) <= set(words)
    assert len(represent(reading, "generalised").rows) == len(reading.sentences)


SEA = ["ship", "sail", "wave", "harbour", "anchor", "captain", "storm", "island"]
KITCHEN = ["bread", "oven", "flour", "butter", "knead", "bake", "dough", "sugar"]


def two_genres() -> list[str]:
    rng = random.Random(0)
    return [f"They {' '.join(rng.choices(words, k=30))}." for words in [SEA, KITCHEN] * 6]


def test_stories_of_a_kind_share_a_genre_whatever_the_corpus_order() -> None:
    model = GenreModel(two_genres())
    sea, kitchen = model.genre_of("The ship left the harbour."), model.genre_of("Mia put bread in the oven.")
    assert (set(sea.words), set(kitchen.words)) == (set(SEA), set(KITCHEN))
    assert model.genre_of("A storm hit the island.") == sea
    assert GenreModel(two_genres()[::-1]).genre_of("The ship left the harbour.") == sea
    with pytest.raises(StoryError, match="shares no words"):
        model.genre_of("Mia hopped.")


def test_the_genre_is_a_fifth_slot(tmp_path: Path) -> None:
    (tmp_path / "corpus").mkdir()
    for number, story in enumerate(two_genres()):
        (tmp_path / "corpus" / f"{number}.txt").write_text(story, encoding="utf-8")
    (tmp_path / "draft.txt").write_text("Mia saw a ship.", encoding="utf-8")
    found = talewright.read(tmp_path / "draft.txt", genres=tmp_path / "corpus").representation
    assert found and found.genre and "ship" in found.genre.words
    assert found.rows[0].events == (("Mia", "see", "ship", None, f"<GENRE>{found.genre.topic}"),)


def test_a_corpus_of_one_story_has_no_genres() -> None:
    with pytest.raises(StoryError, match="larger corpus"):
        GenreModel(["Mia saw a ship."])
