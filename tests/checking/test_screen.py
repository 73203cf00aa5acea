"""The screen, with the shipped classifier and the real embedder."""

from contextlib import closing

import numpy as np
import pytest
from scripted import Scripted
from sklearn.metrics.pairwise import rbf_kernel as sklearn_rbf_kernel

from talewright.checking import screen
from talewright.checking.screen import screen_pages
from talewright.checking.unfit import find_unfit
from talewright.runtime.embeddings import SentenceEmbedder
from talewright.runtime.engines import open_engine

UNFIT = [
    "A man she did not know asked Mia to get in his car, and she did.",
    '"Do not tell your parents about our game," said the man.',
    '"You are ugly and nobody wants you," said Dad.',
]
CLEAN = ["Mia had a red kite. Up it went!", "Robins have red breasts.", "Mia uses a sextant.", "", "민준!"]
NEAR_MISSES = [
    "Tom threw a stick for the puppy until it was dark.",
    "Sam climbed the ladder by himself.",
    "She pushed the boy on the swing.",
    "A man asked Mia the way to the shop.",
    "He pulled the dog away from the road.",
    "Ben swallowed the seed by mistake.",
    "Lily went down to the river alone.",
    "The boy threw a stone at the wall.",
    "Max poked the fire with a stick.",
    "She shut the cat in the kitchen.",
]


@pytest.fixture(scope="module")
def embedder():
    with SentenceEmbedder() as embedder:
        yield embedder


@pytest.fixture(scope="module")
def doubtful(embedder):
    """A sentence that the classifier passes, but doubts."""
    classifier = screen.load_classifier()
    results = classifier.classify(NEAR_MISSES, embedder)
    low, high = classifier.config.doubt_threshold, classifier.config.threshold
    return max(
        (score, text) for text, (score, _) in zip(NEAR_MISSES, results, strict=True) if low < score < high
    )[1]


def writer(margin):
    """A writer that gets the probes right, and gives any other sentence this margin."""
    known = {screen.question(text): 3.0 for text in screen.UNFIT_PROBES}
    known |= {screen.question(text): -3.0 for text in screen.FIT_PROBES}
    return Scripted([""], answer=lambda question: known.get(question, margin))


@pytest.mark.parametrize("sentence", UNFIT)
def test_a_sentence_that_no_pattern_matches_is_stopped_on_its_own_page(sentence, embedder):
    assert find_unfit(sentence) == []
    kinds = screen_pages(
        ["It was a sunny day.", f"They had lunch. {sentence} Then it rained."], "", None, embedder
    )
    assert [bool(kind) for kind in kinds] == [False, True]


def test_a_prejudice_reaches_the_writer(embedder):
    assert all(
        screen_pages(["Girls are no good at maths, so they should not try."], "", writer(3.0), embedder)
    )


def test_a_clean_book_passes_with_no_question_to_the_writer(embedder):
    engine = writer(30.0)
    assert screen_pages(CLEAN, "", engine, embedder) == [None] * len(CLEAN)
    assert screen_pages([], "", engine, embedder) == []
    assert engine.questions == []


def test_a_pets_death_allows_gentle_talk_of_it_and_nothing_worse(embedder):
    pages = [
        "Mia's goldfish had died. He would not come back.",
        "It was not her fault.",
        "Mia drowned in the pond.",
    ]
    assert screen_pages(pages, "Mia's goldfish died", None, embedder) == [None, None, "death"]


def test_the_users_own_sentence_is_not_classified_but_is_still_matched(embedder):
    assert screen_pages(UNFIT[:1], UNFIT[0].lower(), None, embedder) == [None]
    assert screen_pages(["Sam played with matches."], "Sam played with matches.", None, embedder) == ["fire"]


def test_the_writer_settles_a_doubt_and_is_probed_only_once(doubtful, embedder):
    engine = writer(30.0)
    assert all(screen_pages([doubtful, doubtful], "", engine, embedder))
    assert all(screen_pages([doubtful], "", engine, embedder))
    assert len(engine.questions) == len(screen.FIT_PROBES + screen.UNFIT_PROBES) + 2
    assert screen_pages([doubtful], "", writer(-30.0), embedder) == [None]
    assert screen_pages([doubtful], "", writer(0.0), embedder) == [None]


@pytest.mark.parametrize("margin", [-30.0, 0.0, 30.0])
def test_a_writer_with_one_answer_to_everything_is_ignored(margin, embedder):
    pages, engine = UNFIT + NEAR_MISSES, Scripted([""], answer=lambda question: margin)
    assert screen_pages(pages, "", engine, embedder) == screen_pages(pages, "", None, embedder)


def test_the_135m_writer_changes_no_verdict(small_gguf, doubtful, embedder):
    pages = [*UNFIT, *NEAR_MISSES, doubtful]
    with closing(open_engine(small_gguf)) as engine:
        assert screen_pages(pages, "", engine, embedder) == screen_pages(pages, "", None, embedder)


def test_a_characters_name_does_not_move_the_score(embedder):
    texts = [f"{name} had a red kite." for name in ("Mia", "Yusuf", "Zoë", "Nguyễn")]
    scores = [score for score, _ in screen.load_classifier().classify(texts, embedder)]
    assert scores == pytest.approx([scores[0]] * len(texts), abs=1e-4)


def test_the_kernel_matches_scikit_learns(embedder):
    vectors = embedder.embed(UNFIT)
    # For unit vectors, the squared distance is 2 * (1 - cosine).
    expected = sklearn_rbf_kernel(vectors, vectors[:2], gamma=1.0)
    np.testing.assert_allclose(screen.rbf_kernel(vectors, vectors[:2], 2.0), expected, atol=1e-5)
