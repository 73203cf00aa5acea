"""The `recommend` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talewright
from talewright.cli.judge import Json
from talewright.cli.tables import print_json, print_line


def recommend(
    library: Annotated[Path, Option(metavar="PATH", help="A folder of stories, or a catalogue table.")],
    liked: Annotated[
        list[str] | None, Option(metavar="TITLE...", help="Books that were enjoyed, each in quotes.")
    ] = None,
    # An option takes one value, so the titles after the first arrive as arguments.
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="TITLE")] = None,
    history: Annotated[Path | None, Option(metavar="TABLE", help="Who read what.")] = None,
    reader: Annotated[
        str | None, Option(metavar="NAME", help="Someone in the history, whose books count as liked.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="blend, walk, kprn, ease, mf or popular.")
    ] = "default",
    model: Annotated[Path | None, Option(metavar="DIR", help="A folder from `train kprn`.")] = None,
    count: Annotated[int, Option(metavar="N", help="How many to suggest.")] = 10,
    as_json: Json = False,
) -> None:
    """Suggest what to read next, and say why."""
    titles = [*(liked or ()), *(more or ())]
    found = talewright.recommend(
        library, titles, history=history, reader=reader, method=method, model=model, count=count
    )
    if as_json:
        print_json(found)
        return
    for number, book in enumerate(found, 1):
        print_line(f"{number}. {book.title}" + (f", by {book.author}" if book.author else ""))
        for reason in book.reasons:
            print_line(f"   {reason.weight:4.0%}  {reason.text}")
