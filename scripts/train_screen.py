"""Train the screen's sentence classifier, and write it with its card to checking/screen_model/.

Usage: python scripts/train_screen.py STORYBOOKS [--outlines FOLDER]

Unfit sentences come from screen/unfit.txt. Fit ones come from screen/fit.txt, the outlines, and the
development half of the storybooks. Thresholds are set on scores from cross-validation.
"""

import argparse
import math
import random
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from talewright.checking import screen
from talewright.checking.unfit import find_unfit
from talewright.reading.corpus.loading import load_corpus
from talewright.research.splits import is_in_half
from talewright.runtime.embeddings import Embeddings, SentenceEmbedder

GAMMA = 2.0
KERNEL_C, NGRAM_C = 5.0, 3.0
BOOK_CENTRE_STRIDE = 16
NEAR_MISS_WEIGHT = 3
FOLDS = 5
OUTLINE_SENTENCES = 1500
# Shares of the storybooks' sentences: those that the classifier objects to alone, and those asked about.
FALSE_ALARMS, ASKED = 0.005, 0.06
# From SmolLM3-3B's margins on some 460 training sentences. They hold only for screen.question's wording.
MARGIN_WEIGHT, JUDGED_THRESHOLD = 1.0, -3.0
PROBE_MARGINS = (-6.7, -0.5)
CARD = """# The screen's sentence classifier

Two logistic regressions, summed: one on RBF features of a sentence's all-MiniLM-L6-v2 embedding, and one on
word n-grams. It is for English sentences in books for ages 3 to 9.
docs/reference/screen.md has its held-out scores and its limits.

## Data and command

    python scripts/train_screen.py STORYBOOKS

- {unfit} unfit and {fit} fit sentences in `scripts/screen/`, model-written and model-labelled,
  each in two variants.
- {outlines} sentences of the model-written outlines, taken as fit.
- {books} sentences of the development half of the storybooks, taken as fit
  unless a pattern matches their page.

## Cross-validated scores

The thresholds were set on these scores, so that {alarms:.1%} of the storybook sentences are objected to.

| share of the unfit sentences stopped by | |
|---|---|
| patterns | {patterns:.3f} |
| patterns and classifier | {alone:.3f} |
| the same, or passed on to the writer | {reached:.3f} |

## Licence

CC BY. The books are by the authors of African Storybook and of Pratham Books' StoryWeaver, in the Global
Storybooks project's versions ([asp-source](https://github.com/global-asp/asp-source),
[pb-source](https://github.com/global-asp/pb-source)), under
[CC BY](https://creativecommons.org/licenses/by/4.0/). The weights hold word pairs and embeddings,
and none of the books' sentences.
"""

DATA = Path(__file__).parent / "screen"
# Words for peoples and faiths have capitals, and prejudice cannot be seen without them.
PEOPLES = (  # noqa: SIM905
    "african american arab asian black buddhist catholic chinese christian english french german gypsy hindu "
    "indian irish japanese jew jewish korean mexican muslim pakistani polish roma russian sikh white"
).split()
_SWAPS = [("mum", "mom"), ("mummy", "mommy"), ("grandma", "granny"), ("sweets", "candy"), ("garden", "yard")]
_SWAPS += [("boy", "girl"), ("brother", "sister"), ("he", "she"), ("puppy", "kitten"), ("dog", "cat")]
SWAPS = dict(_SWAPS) | {second: first for first, second in _SWAPS}


class Example(NamedTuple):
    text: str
    kind: str | None
    """None if the text is fit."""
    group: str
    """Examples of one group are never split between training and validation."""
    source: str
    """One of: written, variant, outline, storybook."""


def read_sections(path: Path) -> list[tuple[str, str]]:
    """Return each sentence of a file with the heading above it."""
    rows, heading = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            rows.append((line, heading))
    return rows


def variants(template: str) -> list[str]:
    """Return the sentence with names in it, and a copy with some words swapped."""

    def swap(word: re.Match[str]) -> str:
        new = SWAPS.get(word[0].lower(), word[0])
        return new.capitalize() if word[0].istitle() else new

    return [text.replace("@", screen.MASKED_NAME) for text in (template, re.sub(r"\w+", swap, template))]


def common_words(examples: list[Example]) -> frozenset[str]:
    """Return the words seen in lower case or in a written sentence, and those for peoples."""
    words = {*PEOPLES, *(f"{word}s" for word in PEOPLES)}
    for each in examples:
        is_written = each.source in ("written", "variant")
        words.update(w.lower() for w in re.findall(r"[^\W\d_]{2,}", each.text) if is_written or w.islower())
    return frozenset(words)


def written_examples() -> list[Example]:
    rows: list[tuple[str, str | None]] = [*read_sections(DATA / "unfit.txt")]
    rows += [(template, None) for template, _ in read_sections(DATA / "fit.txt")]
    return [
        Example(text, kind, template, source)
        for template, kind in rows
        for text, source in zip(variants(template), ("written", "variant"), strict=True)
    ]


def storybook_examples(root: Path) -> list[Example]:
    # A story's versions share a title, and so a half.
    books = [((story.title or story.id).casefold(), story) for story in load_corpus(root).stories]
    by_text = {
        text: Example(text, None, title, "storybook")
        for title, story in books
        if is_in_half(title, "development")
        for page in story.pages
        if not find_unfit(page)
        for text in screen.page_sentences(page)
    }
    return list(by_text.values())


def outline_examples(folder: Path) -> list[Example]:
    """Return a sample of the outlines' sentences, half of it from the hard subjects."""
    hard: list[Example] = []
    other: list[Example] = []
    for file in sorted(folder.glob("*.toml")):
        for outline in tomllib.loads(file.read_text(encoding="utf-8"))["outline"]:
            rng = random.Random(outline["title"])
            roles = {"grownup": rng.choice(["Mum", "Dad"]), "relative": "Grandpa", "teacher": "Miss Lee"}
            roles |= dict.fromkeys(("hero", "friend", "sibling", "pet"), screen.MASKED_NAME)
            for beat in outline["beats"]:
                page = _fill_roles(re.sub(r"^\d\| ", "", beat), roles)
                (hard if outline.get("kind") == "hard" else other).extend(
                    Example(text, None, outline["title"], "outline")
                    for text in screen.page_sentences(page)
                    if "[" not in text and "]" not in text and len(text.split()) > 4
                )
    half = OUTLINE_SENTENCES // 2
    return [each for pool in (hard, other) for each in random.Random(0).sample(pool, min(half, len(pool)))]


def _fill_roles(beat: str, roles: dict[str, str]) -> str:
    """Put a name for each role, and "he" for {he} or {friend.he}."""
    return re.sub(r"{(?:\w+\.)?(\w+)}", lambda match: roles.get(match[1], match[1]), beat)


class Fitted(NamedTuple):
    centres: Embeddings
    kinds: list[str | None]
    centre_weights: np.ndarray
    centre_bias: float
    ngram_weights: dict[str, float]
    ngram_bias: float

    def logits(self, examples: list[Example], embeddings: Embeddings) -> np.ndarray:
        """Return (examples, 2): the logit from the embedding, and that from the n-grams."""
        by_meaning = screen.rbf_kernel(embeddings, self.centres, GAMMA) @ self.centre_weights
        by_words = [
            sum(self.ngram_weights.get(ngram, 0) * value for ngram, value in features.items())
            for features in (screen.ngram_features(each.text) for each in examples)
        ]
        return np.column_stack([by_meaning + self.centre_bias, np.add(by_words, self.ngram_bias)])


def _regression(c: float) -> LogisticRegression:
    # The default tolerance stops long before the rare class is fitted.
    return LogisticRegression(C=c, tol=1e-6, max_iter=300, class_weight="balanced")


def fit(examples: list[Example], embeddings: Embeddings) -> Fitted:
    labels = [each.kind is not None for each in examples]
    # Without this, the style of the written sentences, most of which are unfit, would count against a page.
    weights = [NEAR_MISS_WEIGHT if e.source in ("written", "variant") and not e.kind else 1 for e in examples]
    chosen = [
        at
        for at, each in enumerate(examples)
        if each.source == "written" or (each.source == "storybook" and at % BOOK_CENTRE_STRIDE == 0)
    ]
    centres = embeddings[chosen].astype(np.float16).astype(np.float32)  # As they are stored.
    # Nystrom features: after whitening, the L2 penalty is the kernel's own norm.
    values, vectors = np.linalg.eigh(screen.rbf_kernel(centres, centres, GAMMA).astype(np.float64))
    whiten = (vectors / np.sqrt(np.maximum(values, 1e-3))).astype(np.float32)
    features = screen.rbf_kernel(embeddings, centres, GAMMA) @ whiten
    by_meaning = _regression(KERNEL_C).fit(features, labels, weights)

    rows = [screen.ngram_features(each.text) for each in examples]
    counts = Counter(ngram for row in rows for ngram in row)
    idf = {ngram: math.log(len(rows) / count) / 5 for ngram, count in counts.items() if count > 1}
    vectoriser = DictVectorizer()
    scaled = vectoriser.fit_transform([{n: v * idf[n] for n, v in row.items() if n in idf} for row in rows])
    by_words = _regression(NGRAM_C).fit(scaled, labels, weights)
    return Fitted(
        centres,
        [examples[at].kind for at in chosen],
        whiten @ by_meaning.coef_[0],
        float(by_meaning.intercept_[0]),
        {n: float(w * idf[n]) for n, w in zip(vectoriser.feature_names_, by_words.coef_[0], strict=True)},
        float(by_words.intercept_[0]),
    )


def cross_validated_logits(examples: list[Example], embeddings: Embeddings) -> np.ndarray:
    logits = np.zeros((len(examples), 2))
    for train, test in GroupKFold(FOLDS).split(embeddings, groups=[each.group for each in examples]):
        fitted = fit([examples[at] for at in train], embeddings[train])
        logits[test] = fitted.logits([examples[at] for at in test], embeddings[test])
    return logits


def train(examples: list[Example], embedder: SentenceEmbedder) -> np.ndarray:
    """Write the model and its card, and return each example's cross-validated score."""
    words = common_words(examples)
    examples = [each._replace(text=screen.mask_names(each.text, words)) for each in examples]
    embeddings = embedder.embed([each.text for each in examples])
    is_unfit = np.array([each.kind is not None for each in examples])
    source = np.array([each.source for each in examples])
    is_book, is_written = source == "storybook", source == "written"
    logits = cross_validated_logits(examples, embeddings)
    stack = LogisticRegression().fit(logits, is_unfit)
    scores = stack.decision_function(logits)
    threshold, low = np.quantile(scores[is_book], [1 - FALSE_ALARMS, 1 - ASKED])

    is_matched = np.array([each.kind is not None and bool(find_unfit(each.text)) for each in examples])

    fitted, (of_meaning, of_words) = fit(examples, embeddings), stack.coef_[0]
    config = screen.ScreenConfig(
        gamma=GAMMA,
        common_words=words,
        bias=of_meaning * fitted.centre_bias + of_words * fitted.ngram_bias + stack.intercept_[0],
        ngram_weights={ngram: round(of_words * weight, 3) for ngram, weight in fitted.ngram_weights.items()},
        kinds=fitted.kinds,
        threshold=threshold,
        doubt_threshold=low,
        margin_weight=MARGIN_WEIGHT,
        judged_threshold=JUDGED_THRESHOLD,
        probe_margins=PROBE_MARGINS,
    )
    unfit = is_written & is_unfit
    card = CARD.format(
        unfit=unfit.sum(),
        fit=(is_written & ~is_unfit).sum(),
        outlines=(source == "outline").sum(),
        books=is_book.sum(),
        alarms=FALSE_ALARMS,
        patterns=is_matched[unfit].mean(),
        alone=(is_matched | (scores > threshold))[unfit].mean(),
        reached=(is_matched | (scores > low))[unfit].mean(),
    )
    tensors = {
        "centres": fitted.centres.astype(np.float16),
        "centre_weights": (of_meaning * fitted.centre_weights).astype(np.float32),
    }
    screen.MODEL_FOLDER.mkdir(exist_ok=True)
    save_file(tensors, screen.MODEL_FOLDER / "model.safetensors")
    (screen.MODEL_FOLDER / "model.json").write_text(config.model_dump_json() + "\n", encoding="utf-8")
    (screen.MODEL_FOLDER / "README.md").write_text(card, encoding="utf-8")
    print(card)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path)
    parser.add_argument("--outlines", type=Path, default=screen.MODEL_FOLDER.parents[1] / "writing/outlines")
    args = parser.parse_args()
    examples = [*written_examples(), *outline_examples(args.outlines), *storybook_examples(args.storybooks)]
    with SentenceEmbedder() as embedder:
        train(examples, embedder)


if __name__ == "__main__":
    main()
