"""Parsers for published data sets of stories. A layout is the columns by which a table is recognised."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from talewright.files.data_files import line_error, read_lines

# ROCStories (Mostafazadeh et al., NAACL 2016): titled stories of five sentences, one to a row.

ROCSTORIES_SENTENCES = tuple(f"sentence{number}" for number in range(1, 6))
# Copies of the corpus often lack its ids or its titles.
ROCSTORIES_LAYOUTS = (
    ("storyid", "storytitle", *ROCSTORIES_SENTENCES),
    ("storytitle", *ROCSTORIES_SENTENCES),
    ("storyid", *ROCSTORIES_SENTENCES),
    ROCSTORIES_SENTENCES,
)


# Film plots: the CMU Movie Summary Corpus (Bamman et al., ACL 2013), and tables with a plot to a row.

CMU_SUMMARY_FILES = ("plot_summaries.txt", "plot_summaries.txt.gz")
_METADATA = ("movie.metadata.tsv", "movie.metadata.tsv.gz")
PLOT_LAYOUTS = (("title", "plot"), ("movie_name", "synopsis_raw"), ("plot",))
"""Wikipedia Movie Plots, TRIPOD, and any table of plots alone."""

# What is left of Wikipedia's markup, and the actor after a character's name.
_MARKUP = re.compile(
    r"\{\{[^{}]*\}\}|<ref\b[^<>]*(?<!/)>[^<>]*</ref>|</?\w[^<>]*>|\[\d+\]| ?\([A-Z][^()]{0,40}\)"
)
_ANNOTATION_SUFFIX = re.compile(r"_\d$")


class Plot(NamedTuple):
    id: str
    title: str | None
    text: str


def is_cmu_metadata(name: str) -> bool:
    """Whether this is one of the CMU corpus's files that hold no plots."""
    return name.removesuffix(".gz").endswith((".clusters.txt", ".metadata.tsv"))


def read_cmu_summaries(path: Path) -> list[Plot]:
    """The titles come from the metadata, if it is in the same folder."""
    metadata = (read_lines(file) for name in _METADATA if (file := path.with_name(name)).exists())
    rows = (line.split("\t") for line in next(metadata, []))
    titles = {row[0]: row[2] for row in rows if len(row) > 2}
    plots = []
    for number, line in enumerate(read_lines(path), 1):
        film, tab, text = line.partition("\t")
        if tab and film.isdigit():
            plots.append(Plot(film, titles.get(film), _strip_markup(text)))
        elif line.strip():
            raise line_error(path, number, "a film's number, a tab and its plot")
    return plots


def parse_plots(layout: Sequence[str], rows: Iterable[Mapping[str, str]], name: str) -> list[Plot]:
    plots = []
    for number, row in enumerate(rows, 1):
        title = _ANNOTATION_SUFFIX.sub("", row[layout[0]]) if len(layout) > 1 else None
        plots.append(Plot(f"{name}, plot {number}", title, _strip_markup(row[layout[-1]])))
    return plots


def _strip_markup(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())


# The Story Cloze Test: four sentences and two endings.

CLOZE_ID, CLOZE_ANSWER = "InputStoryid", "AnswerRightEnding"
_CONTEXT = tuple(f"InputSentence{number}" for number in range(1, 5))
_ENDINGS = ("RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2")
# A test set is published without its answers.
CLOZE_LAYOUTS = (
    (CLOZE_ID, *_CONTEXT, *_ENDINGS, CLOZE_ANSWER),
    (*_CONTEXT, *_ENDINGS, CLOZE_ANSWER),
    (CLOZE_ID, *_CONTEXT, *_ENDINGS),
    (*_CONTEXT, *_ENDINGS),
)


@dataclass(frozen=True)
class ClozeStory:
    id: str
    context: tuple[str, ...]
    endings: tuple[str, str]
    answer: str | None
    """The `AnswerRightEnding` cell, or None if the table has no such column."""

    @property
    def right(self) -> int | None:
        """The index of the right ending, if the answer names one."""
        number = parse_integer(self.answer or "")
        return number - 1 if number in (1, 2) else None


def parse_story_cloze(rows: Iterable[Mapping[str, str]]) -> list[ClozeStory]:
    return [
        ClozeStory(
            row.get(CLOZE_ID) or f"story {number}",
            tuple(row[column] for column in _CONTEXT),
            (row[_ENDINGS[0]], row[_ENDINGS[1]]),
            row.get(CLOZE_ANSWER),
        )
        for number, row in enumerate(rows, 1)
    ]


def parse_integer(cell: str) -> int | None:
    try:
        number = float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


# FairytaleQA: a table for each tale, with a section to a row.

FAIRYTALEQA_FOLDER = "section-stories"
"""The folder of the tales. Those beside it hold questions, and the same tales again."""
FAIRYTALEQA_LAYOUT = ("section", "text")
FAIRYTALEQA_SPLITS = {"train": "train", "val": "validation", "test": "test"}

LAYOUTS = (*ROCSTORIES_LAYOUTS, *CLOZE_LAYOUTS, *PLOT_LAYOUTS, FAIRYTALEQA_LAYOUT)


class FairyTale(NamedTuple):
    title: str
    sections: tuple[str, ...]
    split: str | None


def parse_fairy_tale(path: Path, rows: Iterable[Mapping[str, str]]) -> FairyTale:
    title = path.name.partition(".")[0].removesuffix("-story").replace("-", " ").capitalize()
    sections = tuple(unwrap_lines(row["text"]) for row in rows if row["text"])
    return FairyTale(title, sections, FAIRYTALEQA_SPLITS.get(path.resolve().parent.name))


def unwrap_lines(text: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip())
