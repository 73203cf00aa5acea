"""The words that mark something that really happens, against LitBank's events."""

from collections.abc import Callable, Iterator

from talewright.errors import warn
from talewright.reading.analysis import analyse
from talewright.research.datasets import litbank
from talewright.research.job import EvalRequest
from talewright.research.jobs.reading.halves import litbank_documents
from talewright.research.jobs.reading.realis import load_model, triggers_by_model, triggers_by_rule
from talewright.research.metrics.scores import MatchCounts
from talewright.runtime.parser import load_full_parser


def tally(request: EvalRequest) -> Iterator[MatchCounts]:
    """Yield a tally for each sentence. A token counts as found if a trigger starts anywhere in it."""
    root, documents = litbank_documents(request, "events")
    if request.method == "logistic":
        documents = _without_training(documents, is_asked_for=request.split is not None)
    for document in documents:
        passage, wanted = litbank.read_events(root, document)
        starts = METHODS[request.method](passage.text)
        for sentence in passage.sentences:
            found = {token for token in sentence if not starts.isdisjoint(range(*token))}
            yield MatchCounts(document, len(found & wanted), len(found), len(wanted.intersection(sentence)))


def _without_training(documents: list[str], is_asked_for: bool) -> list[str]:
    """Leave out what the model was trained on, unless a split asks for it; either way, say so."""
    unseen = [name for name in documents if name not in load_model()["card"]["trained_on"]]
    if seen := len(documents) - len(unseen):
        fate = "so this score flatters it" if is_asked_for else "and they are left out"
        warn(f"The model was trained on {seen} of these documents, {fate}.")
    return documents if is_asked_for else unseen


def by_model(text: str) -> set[int]:
    return {word.start for word in triggers_by_model(analyse([text]))}


def by_rule(text: str) -> set[int]:
    return {word.start for word in triggers_by_rule(analyse([text]))}


def naive_triggers(text: str) -> set[int]:
    """Every verb that stock spaCy finds."""
    return {token.idx for token in load_full_parser()(text, disable=["ner"]) if token.pos_ == "VERB"}


METHODS: dict[str, Callable[[str], set[int]]] = {
    "logistic": by_model,
    "realis-rule": by_rule,
    "naive": naive_triggers,
}
