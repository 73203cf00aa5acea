"""A page that has little to do with the others, by its meaning, its words, its names and its manner."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import log, log1p

import numpy as np
from numpy.typing import NDArray

from talewright.checking.analysis import AnalysedStory, Candidate, is_content_word
from talewright.checking.findings import Finding, excerpt, quote_excerpt
from talewright.reading import cues
from talewright.reading.document import Word

MIN_PAGES = 3

FloatArray = NDArray[np.float64]


def find_candidates(story: AnalysedStory, idf: Mapping[str, float]) -> Iterator[Candidate]:
    """`idf` gives each word's inverse document frequency in children's books."""
    pages = list(story.lines_by_page)
    if len(pages) < MIN_PAGES:
        return
    fits = _embedding_features(story) | _lexical_features(story, idf) | _style_features(story)
    for row, page in enumerate(pages):
        features = {
            "first": row == 0,
            "last": row == len(pages) - 1,
            "pages": log(len(pages)),
        } | _entity_features(story, row)
        for name, values in fits.items():
            # What is odd depends on the book: the pages of a counting book have little in common.
            others = np.delete(values, row)
            features |= {name: values[row], f"{name}_usual": others.mean()}
            if name in ("near_page", "near_all", "near_sentence", "shared", "shared_rarity", "length"):
                features[f"{name}_low"] = others.min()
                features[f"{name}_spread"] = others.std()
        yield Candidate(
            features, _finding(story.pages[page], page, is_last=row == len(pages) - 1), story.pages[page]
        )


def _neighbour_similarities(likeness: FloatArray) -> dict[str, FloatArray]:
    """Return each page's likeness to its neighbours, and theirs to each other. An end has only one."""
    rows = np.arange(len(likeness))
    before, after = abs(rows - 1), len(rows) - 1 - abs(len(rows) - 2 - rows)
    bridged = np.where(before == after, likeness[rows, before], likeness[before, after])
    return {"before": likeness[rows, before], "after": likeness[rows, after], "bridged": bridged}


def _embedding_features(story: AnalysedStory) -> dict[str, FloatArray]:
    pages = story.page_embeddings.astype(float)
    likeness = pages @ pages.T
    np.fill_diagonal(likeness, 0)
    rest = pages.sum(0) - pages
    owners = np.array([line.page for line in story.analysis.sents])
    best, typical = [], []
    for page in story.lines_by_page:
        nearest = (
            story.sentence_embeddings[owners == page] @ story.sentence_embeddings[owners != page].T
        ).max(1)
        best.append(nearest.max())
        typical.append(nearest.mean())
    return {
        "near_page": likeness.max(1),
        "near_all": (pages * rest).sum(1) / np.linalg.norm(rest, axis=1).clip(min=1e-9),
        "near_sentence": np.array(best),
        "near_sentences": np.array(typical),
        **{f"near_{side}": values for side, values in _neighbour_similarities(likeness).items()},
    }


def _lexical_features(story: AnalysedStory, idf: Mapping[str, float]) -> dict[str, FloatArray]:
    words = list(story.words_by_page.values())
    topics = [{word.lemma.lower() for word in page if is_content_word(word)} for page in words]
    names = [{word.lower for word in page if word.is_name} for page in words]
    pairs = [{(word.lower, word.lower_at(1)) for word in page} for page in words]
    spread, named, paired = (
        Counter(each for page in kind for each in page) for kind in (topics, names, pairs)
    )
    shared = [[idf[lemma] for lemma in page if spread[lemma] > 1] for page in topics]
    wholes = np.array([sum(idf[lemma] for lemma in page) + 3 for page in topics])
    most = len(words) - 1
    return {
        "shared": np.array([sum(each) for each in shared]) / wholes,
        "shared_total": np.log1p([sum(each) for each in shared]),
        "shared_rarity": np.array([max(each, default=0) for each in shared]),
        "shared_widely": np.array(
            [max(((spread[lemma] - 1) * idf[lemma] / most for lemma in page), default=0) for page in topics]
        ),
        "shared_pairs": np.array(
            [sum(paired[pair] > 1 for pair in page) / (len(page) + 1) for page in pairs]
        ),
        "known_names": np.array(
            [max((named[name] - 1 for name in page), default=0) / most for page in names]
        ),
        "lone_names": np.log1p([sum(named[name] == 1 for name in page) for page in names]),
    }


def _style_features(story: AnalysedStory) -> dict[str, FloatArray]:
    def habits(words: Sequence[Word]) -> dict[str, float]:
        told = [word for word in words if not word.speech]
        tags = Counter(word.tag for word in told)
        persons = {cues.PRONOUNS.get(word.lower) for word in told}
        present = tags["VBZ"] + tags["VBP"]
        return {
            "length": log(len(words)),
            "past": (tags["VBD"] - present) / (tags["VBD"] + present + 1),
            "speech": len(told) < len(words),
            "first_person": bool(persons & {"I", "we"}),
            "he": "he" in persons,
            "she": "she" in persons,
        }

    table = [habits(words) for words in story.words_by_page.values()]
    manner = {name: np.array([row[name] for row in table], float) for name in table[0]}
    usual = {name: (values.sum() - values) / (len(values) - 1) for name, values in manner.items()}
    return manner | {
        "odd_length": abs(manner["length"] - usual["length"]),
        "odd_tense": -manner["past"] * usual["past"],
    }


def _entity_features(story: AnalysedStory, row: int) -> dict[str, float]:
    """How many characters and things the page takes as known, though no other page has them."""
    page = list(story.words_by_page)[row]
    words = story.words_by_page[page]
    lone = [
        word
        for word in words
        if word.entity
        and word.is_noun
        and word.entity.mentions
        and word.entity.mentions[0].sent.page == page == word.entity.mentions[-1].sent.page
    ]
    return {
        "lone_beings": log1p(len({word.entity for word in lone if word.entity and word.entity.is_animate})),
        "lone_subjects": log1p(sum(word.dep == "nsubj" for word in lone)),
        "lone_definites": log1p(sum(word.lower_at(-1) == "the" for word in lone)),
    }


def _finding(text: str, page: int, *, is_last: bool) -> Finding:
    if is_last:
        return Finding.on(
            page,
            "ending",
            excerpt(text),
            f"The ending, {quote_excerpt(text)}, has little to do with the story before it.",
            "Bring back its characters, and say how their trouble turns out.",
        )
    return Finding.on(
        page,
        "foreign",
        excerpt(text),
        f"{quote_excerpt(text)} reads like a page from another story.",
        "Take it out, or tie it to the pages around it.",
    )
