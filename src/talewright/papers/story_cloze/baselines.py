"""The untrained baselines of the paper's table. docs/methods/stories.md names what stands in for what."""

from collections.abc import Callable
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from talewright.papers.story_cloze.examples import Marks, Stories, context_of, paired, with_endings
from talewright.reading.lexicon import frequency
from talewright.runtime.extras import require_models
from talewright.runtime.parser import load_full_parser, load_word_vectors

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_SENTIMENT_LEVELS = 5


def first(stories: Stories) -> Marks:
    return [(1, 0)] * len(stories)


def verb_frequency(stories: Stories) -> Marks:
    """How common the ending's main verb is. The context is not read."""
    endings = load_full_parser().pipe((ending for _, ending in with_endings(stories)), disable=["ner"])
    verbs = (next(word for word in ending if word.dep_ == "ROOT") for ending in endings)
    return paired([frequency(verb.lemma_.lower(), "verb") for verb in verbs])


def ngram_overlap(stories: Stories) -> Marks:
    """BLEU-4 with the context as its reference, smoothed by adding one (Lin and Och, 2004).

    An ending is far shorter than its context, so with the brevity penalty this would only pick the longer.
    """
    require_models("The method ngram", ("sacrebleu",))
    from sacrebleu.metrics.bleu import BLEU

    bleu = BLEU(lowercase=True, smooth_method="add-k", effective_order=True)
    scores = (bleu.sentence_score(ending, [context]) for context, ending in with_endings(stories))
    return paired([geometric_mean(each.precisions) if each.score else 0 for each in scores])


def word_vectors(stories: Stories) -> Marks:
    words = load_word_vectors()
    return _cosines(stories, lambda texts: np.array([words.make_doc(text).vector for text in texts]))


def sentence_vectors(stories: Stories, model: str | None) -> Marks:
    require_models("The method sentence-vectors")
    from talewright.runtime.pretrained import TextEncoder, encode_batched

    encoder = TextEncoder.load(model or SENTENCE_MODEL, head=False)
    return _cosines(stories, lambda texts: encode_batched(encoder.embed, texts).numpy())


def sentiment(stories: Stories, model: str | None, sentences: int) -> Marks:
    """How near the ending's sentiment, from 1 to 5, is to the mean of the context's last sentences."""
    require_models("A sentiment method")
    from talewright.runtime.pretrained import TextEncoder, encode_batched

    encoder = TextEncoder.load(model or SENTIMENT_MODEL, head=True)
    positive = encoder.require_label("pos")
    texts = [text for story in stories for text in (*story.context[-sentences:], *story.endings)]
    chances = encode_batched(encoder, texts).softmax(-1)[:, positive]
    levels = dict(zip(texts, (chances * _SENTIMENT_LEVELS).ceil().clamp(min=1).tolist(), strict=True))
    moods = (fmean(levels[text] for text in story.context[-sentences:]) for story in stories)
    return [
        [-abs(levels[ending] - mood) for ending in story.endings]
        for story, mood in zip(stories, moods, strict=True)
    ]


def _cosines(stories: Stories, embed: Callable[[list[str]], NDArray[Any]]) -> Marks:
    vectors = embed([text for story in stories for text in (context_of(story), *story.endings)])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    units = units.reshape(len(stories), 3, -1)
    marks: Marks = np.einsum("sw,sew->se", units[:, 0], units[:, 1:]).tolist()
    return marks
