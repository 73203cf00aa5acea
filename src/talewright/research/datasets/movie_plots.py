"""Film plots: the CMU Movie Summary Corpus (Bamman et al., ACL 2013), and tables with a plot to a row."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from talewright.research.datasets.texts import malformed, read_lines

SUMMARIES = ("plot_summaries.txt", "plot_summaries.txt.gz")
_METADATA = ("movie.metadata.tsv", "movie.metadata.tsv.gz")
LAYOUTS = (("title", "plot"), ("movie_name", "synopsis_raw"), ("plot",))
"""Wikipedia Movie Plots, TRIPOD, and any table of plots alone."""

# What is left of Wikipedia's markup, and the actor after a character's name.
_NOT_PLOT = re.compile(
    r"\{\{[^{}]*\}\}|<ref\b[^<>]*(?<!/)>[^<>]*</ref>|</?\w[^<>]*>|\[\d+\]| ?\([A-Z][^()]{0,40}\)"
)
_LABELLED_AGAIN = re.compile(r"_\d$")


class Plot(NamedTuple):
    id: str
    title: str | None
    text: str


def is_companion(name: str) -> bool:
    """Whether this is one of the CMU corpus's files that hold no plots."""
    return name.removesuffix(".gz").endswith((".clusters.txt", ".metadata.tsv"))


def read_summaries(path: Path) -> list[Plot]:
    """The titles come from the metadata, if it is in the same folder."""
    metadata = (read_lines(file) for name in _METADATA if (file := path.with_name(name)).exists())
    rows = (line.split("\t") for line in next(metadata, []))
    titles = {row[0]: row[2] for row in rows if len(row) > 2}
    plots = []
    for number, line in enumerate(read_lines(path), 1):
        film, tab, text = line.partition("\t")
        if tab and film.isdigit():
            plots.append(Plot(film, titles.get(film), _plain(text)))
        elif line.strip():
            raise malformed(path, number, "a film's number, a tab and its plot")
    return plots


def parse_plots(layout: Sequence[str], rows: Iterable[Mapping[str, str]], name: str) -> list[Plot]:
    plots = []
    for number, row in enumerate(rows, 1):
        title = _LABELLED_AGAIN.sub("", row[layout[0]]) if len(layout) > 1 else None
        plots.append(Plot(f"{name}, plot {number}", title, _plain(row[layout[-1]])))
    return plots


def _plain(text: str) -> str:
    return " ".join(_NOT_PLOT.sub("", text).split())
