"""The words that mark something that really happens, against LitBank's events."""

from collections.abc import Callable, Iterator

from talewright.corpora import litbank
from talewright.metrics.scores import Tally
from talewright.metrics.trials import Trial
from talewright.read.analysis import analyse
from talewright.read.evaluation.halves import litbank_documents
from talewright.read.realis import find_triggers
from talewright.runtime.parser import load_stock_parser


def tally(trial: Trial) -> Iterator[Tally]:
    """Yield a tally for each sentence. A token counts as found if a trigger starts anywhere in it."""
    root, documents = litbank_documents(trial, "events")
    for document in documents:
        passage, wanted = litbank.read_events(root, document)
        starts = METHODS[trial.method](passage.text)
        for sentence in passage.sentences:
            found = {token for token in sentence if not starts.isdisjoint(range(*token))}
            yield Tally(document, len(found & wanted), len(found), len(wanted.intersection(sentence)))


def by_realis_rules(text: str) -> set[int]:
    return {word.start for word in find_triggers(analyse([text]))}


def naively(text: str) -> set[int]:
    """Every verb that stock spaCy finds."""
    return {token.idx for token in load_stock_parser()(text, disable=["ner"]) if token.pos_ == "VERB"}


METHODS: dict[str, Callable[[str], set[int]]] = {"realis-rules": by_realis_rules, "naive": naively}
