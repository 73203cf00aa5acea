"""The story-qa job: FairytaleQA's questions, answered as `ask` answers them."""

from collections.abc import Sequence
from statistics import mean
from typing import Literal

from talewright.errors import StoryError
from talewright.questions.answers import NOT_TOLD, Answer
from talewright.questions.readers import METHODS, Query, Reader, reader_factory
from talewright.questions.retrieval import page_sentences
from talewright.reading.corpus.formats import FairyTale
from talewright.research.datasets.qa import FairytaleQuestion, read_fairytaleqa
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores, ratio_scores, sum_by_document
from talewright.research.metrics.text import token_f1
from talewright.runtime.settings import BaseSettings
from talewright.story.fingerprints import fingerprint


class _QaSettings(BaseSettings, frozen=True):
    context: Literal["marked", "story", "other"] = "marked"
    """The sections that hold the answer, the whole story, or another story, which lacks the answer."""


def _score(request: EvalRequest) -> Scores:
    context = _QaSettings.from_overrides(request.settings).context
    found = read_fairytaleqa(request.require_data("FairytaleQA's folder"), request.split)
    # Sorted by hash, so that a --limit samples every tale.
    questions = sorted(found, key=lambda each: fingerprint(each.text))[: request.limit]
    tales = list(dict.fromkeys(each.tale for each in found))
    next_tale: dict[FairyTale, FairyTale] = dict(zip(tales, tales[1:] + tales[:1], strict=True))

    def query(each: FairytaleQuestion) -> Query:
        texts = {"marked": each.evidence, "story": each.tale.sections, "other": next_tale[each.tale].sections}
        return Query(each.text, page_sentences(enumerate(texts[context], 1)))

    with reader_factory(request.method, request.model)() as reader:
        queries = list(map(query, questions))
        answers = (
            [_answer_or_abstain(reader, each) for each in queries]
            if request.method == "rn"
            else reader.answers(queries)
        )
    ratios = sum_by_document(
        (metric, question.tale.title, (value, 1))
        for question, answer in zip(questions, answers, strict=True)
        for metric, value in _question_metrics(question, answer, context).items()
    )
    return ratio_scores(len(questions), dict(sorted(ratios.items())))


def _answer_or_abstain(reader: Reader, query: Query) -> Answer:
    try:
        return reader.answers([query])[0]
    except StoryError:
        return NOT_TOLD


def _question_metrics(question: FairytaleQuestion, answer: Answer, context: str) -> dict[str, float]:
    metrics = {"not_told": float(not answer.evidence)}
    if context == "other":
        return metrics
    scores = [token_f1(answer.answer, each) if answer.evidence else 0.0 for each in question.answers]
    metrics |= {"f1": max(scores), "f1_one_person": mean(scores)}
    metrics["f1_explicit" if question.is_explicit else "f1_implicit"] = max(scores)
    if context == "story" and answer.evidence:
        metrics["evidence_marked"] = _any_in_sections(answer.evidence, question.evidence)
    return metrics


def _any_in_sections(sentences: Sequence[str], sections: Sequence[str]) -> bool:
    return any(sentence in " ".join(section.split()) for sentence in sentences for section in sections)


JOBS = [
    Job(
        "story-qa",
        METHODS,
        _score,
        ("test", "validation", "train"),
        takes_model=METHODS,
        models_of="babi",
        takes_settings=True,
    )
]
