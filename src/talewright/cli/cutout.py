"""The `cutout` command."""

from pathlib import Path
from typing import Annotated

import typer

from talewright.cli.tables import print_line
from talewright.errors import StoryError


def cutout(
    picture: Annotated[Path, typer.Argument(help="A photo or scan: JPEG, PNG, WebP or HEIC.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.svg", help="Where to save it.")],
    thing: Annotated[
        str | None, typer.Option(metavar="NAME", help="A real thing to lift out, such as teddy.")
    ] = None,
    box: Annotated[
        str | None, typer.Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="Or where the thing is, in pixels.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="What outlines a thing: sam or grabcut.")
    ] = "default",
    model: Annotated[str | None, typer.Option(metavar="DIR", help="A detector that you trained.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Cut a drawing out of its paper, or a thing out of a photo, as a figure for a book."""
    from talewright.files.atomic import write_bytes, writing_to
    from talewright.vision.cutout.api import cutout as cut_out

    if output.suffix.lower() != ".svg":
        raise StoryError(f"A cut-out is an SVG file, but the output is {output}. End its name with .svg.")
    with writing_to(output):
        if output.exists() and not force:
            raise StoryError(f"{output} already exists. Choose another name, or add --force to replace it.")
    figure = cut_out(
        picture, thing=thing, box=None if box is None else _edges(box), method=method, model=model
    )
    write_bytes(output, figure.encode("utf-8"))
    print_line(str(output))


def _edges(typed: str) -> list[float]:
    """Brackets are passed over, so that a box can be pasted from `see --json`."""
    try:
        return [float(edge) for edge in typed.strip("[]() ").replace(",", " ").split()]
    except ValueError as error:
        raise StoryError(
            f'--box {typed} is not four numbers. Write it as in "--box 40,25,310,400".'
        ) from error
