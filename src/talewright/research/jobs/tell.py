"""The `tell` job: whether books have the pages, premise, cast and reading grade that were asked for."""

import re
from collections.abc import Sequence
from contextlib import closing

from talewright.book.request import request_from_row
from talewright.errors import StoryError
from talewright.files.tables import read_table
from talewright.research.job import EvalRequest, Job
from talewright.research.metrics.scores import Scores, ratio_scores
from talewright.runtime.engines import open_engine
from talewright.runtime.model_files import is_adapter
from talewright.writing.brief import Brief
from talewright.writing.cleanup import flesch_kincaid_grade
from talewright.writing.library import Library
from talewright.writing.methods import METHODS, write_story
from talewright.writing.words import bigram_overlap, keyword_recall

_WHOLE_SENTENCES = re.compile(r"""\W*[^\Wa-z].*[.!?]["”']?""", re.DOTALL)
_INTRODUCTION = re.compile(r"\b(?:named|called) ([A-Z]\w+)(?!['’\w])")
_REPEAT_OVERLAP = 0.6
_MIN_PREMISE_RECALL = 2 / 3


def book_metrics(pages: Sequence[str], brief: Brief) -> dict[str, tuple[float, float]]:
    """Return each metric's numerator and denominator for one book."""
    text = "\n\n".join(pages)
    whole = len(pages) == brief.pages and all(map(_WHOLE_SENTENCES.fullmatch, pages))
    return {
        "pages_whole": (whole, 1),
        "premise_kept": (keyword_recall(brief.premise, text) >= _MIN_PREMISE_RECALL, 1),
        "cast_present": (all(character.name in text for character in brief.cast), 1),
        "pages_repeated": (sum(_is_repeat(page, pages[:at]) for at, page in enumerate(pages)), len(pages)),
        "grade_met": (flesch_kincaid_grade(text) <= brief.max_grade, 1),
    }


def _is_repeat(page: str, earlier: Sequence[str]) -> bool:
    known = set(re.findall(r"\w+", " ".join(earlier)))
    introduces_again = known.intersection(_INTRODUCTION.findall(page))
    return bool(introduces_again) or any(bigram_overlap(page, other) >= _REPEAT_OVERLAP for other in earlier)


def _score(request: EvalRequest) -> Scores:
    table = request.require_data("a table with the columns premise, cast, age and pages")
    rows = read_table(table, ["premise"])
    half = len(rows) // 2
    chosen = {"development": rows[:half], "held-out": rows[half:]}.get(request.split or "", rows)
    briefs = []
    for row in chosen[: request.limit]:
        try:
            briefs.append(request_from_row(row, table).brief)
        except StoryError as error:
            raise StoryError(f"Row {row.row}: {error}") from error
    tuned = request.model is not None and is_adapter(request.model)
    engine = open_engine(adapter=request.model) if tuned else open_engine(request.model)
    with closing(engine), Library() as library:
        books = [
            book_metrics(
                write_story(engine, each, request.method, library=library, is_tuned=tuned).pages, each
            )
            for each in briefs
        ]
    return ratio_scores(len(books), {name: [book[name] for book in books] for name in next(iter(books), ())})


_SPLITS = ("held-out", "development", "all")
JOBS = [Job("tell", METHODS, _score, _SPLITS, takes_model=METHODS, infer_method=lambda model: "draft")]
