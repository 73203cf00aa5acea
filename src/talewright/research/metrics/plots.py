"""Plots, as files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

Lines = Mapping[str, Sequence[tuple[float, float]]]
"""Each line's name and its points."""


def plot_lines(file: Path, panels: Mapping[str, Lines], across: str, up: str) -> None:
    """Draw one titled panel for each set of lines, in the format that the file's name ends in."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.5 * len(panels)), layout="constrained")
    for row, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(len(panels), 1, row, title=title, xlabel=across, ylabel=up)
        for name, points in lines.items():
            axes.plot([x for x, _ in points], [y for _, y in points], marker=".", label=name)
        axes.legend()
    figure.savefig(file)
