"""Fit research/jobs/reading/realis.json on LitBank's development documents. Needs scikit-learn.

Usage: python scripts/train_realis.py LITBANK
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from talewright.reading.reader import analyse
from talewright.research.datasets import litbank
from talewright.research.jobs.reading.realis import Features, candidates
from talewright.research.splits import is_in_half

TARGET = Path(__file__).parents[1] / "src/talewright/research/jobs/reading/realis.json"
# F1 is best at a probability of about half the F1 itself.
THRESHOLD_PROBABILITY = 0.35
INVERSE_REGULARISATION = 0.2


class Document(NamedTuple):
    features: list[Features]
    labels: list[bool]
    events: int


def load(root: Path, name: str) -> Document:
    passage, events = litbank.read_events(root, name)
    offsets = {offset for event in events for offset in range(*event)}
    found = list(candidates(analyse([passage.text])))
    return Document(
        [features for _, features in found], [word.start in offsets for word, _ in found], len(events)
    )


def fit(documents: list[Document]) -> tuple[dict[str, float], float]:
    """Return the weights and the threshold on their sum. A feature of only one novel is left out."""
    document_frequency = Counter(name for document in documents for name in set().union(*document.features))
    rows = [
        {name: value for name, value in features.items() if document_frequency[name] > 1}
        for document in documents
        for features in document.features
    ]
    vectoriser = DictVectorizer()
    model = LogisticRegression(C=INVERSE_REGULARISATION, max_iter=1000)
    model.fit(vectoriser.fit_transform(rows), [label for document in documents for label in document.labels])
    weights = {
        name: round(float(weight), 3)
        for name, weight in zip(vectoriser.feature_names_, model.coef_[0], strict=True)
    }
    return weights, round(
        math.log(THRESHOLD_PROBABILITY / (1 - THRESHOLD_PROBABILITY)) - float(model.intercept_[0]), 3
    )


def cross_validated_f1(documents: list[Document]) -> float:
    right = found = 0
    for held_out in documents:
        weights, threshold = fit([document for document in documents if document is not held_out])
        for features, label in zip(held_out.features, held_out.labels, strict=True):
            is_found = sum(weights.get(name, 0) * value for name, value in features.items()) > threshold
            found += is_found
            right += is_found and label
    return 2 * right / (found + sum(document.events for document in documents))


def main(root: Path) -> None:
    names = [name for name in litbank.list_documents(root, "events") if is_in_half(name, "development")]
    documents = [load(root, name) for name in names]
    weights, threshold = fit(documents)
    card = {
        "what": "Logistic regression for realis event triggers, over the features in realis.py.",
        "data": "LitBank's event annotations (Sims, Park and Bamman 2019), github.com/dbamman/litbank",
        "licence": "CC BY 4.0",
        "command": "python scripts/train_realis.py LITBANK",
        "f1_leaving_one_document_out": round(cross_validated_f1(documents), 3),
        "trained_on": names,
    }
    model = {"card": card, "threshold": threshold, "weights": weights}
    TARGET.write_text(json.dumps(model, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")
    print(json.dumps(card, indent=2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
