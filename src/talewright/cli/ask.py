"""The `ask` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talewright
from talewright.cli.judge import Json
from talewright.cli.see import Model
from talewright.cli.tables import print_json, print_line


def ask(
    source: Annotated[Path, Argument(metavar="FILE|DIR", help="A draft, a book's folder or a photo.")],
    question: Annotated[str, Argument(help="What you want to know.")],
    page: Annotated[int | None, Option(metavar="N", help="Only this page, counting from 1.")] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="For a story t5, lm or rn; for a photo vlm or frozen.")
    ] = "default",
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Answer a question about a story, its pictures or a photo."""
    result = talewright.ask(source, question, page=page, method=method, model=model)
    if as_json:
        print_json(result)
        return
    print_line(result.answer or "The model gave no answer.")
    places = [f"Page {number}" if number else "Cover" for number in result.pages]
    for place, line in zip(places or ["It sees"] * len(result.evidence), result.evidence, strict=True):
        print_line(f"  {place}: {line}")
