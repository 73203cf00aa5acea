"""The `cutout` command."""

from pathlib import Path
from typing import Annotated

import typer

from talewright.cli.tables import print_line
from talewright.errors import StoryError


def cutout(
    picture: Annotated[Path, typer.Argument(help="A photo or scan of a drawing: JPEG, PNG, WebP or HEIC.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.svg", help="Where to save it.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Cut a drawing out of its paper, as a figure for a book."""
    from talewright.files.atomic import write_bytes, writing_to
    from talewright.see.cutout import cut_out

    if output.suffix.lower() != ".svg":
        raise StoryError(f"A cut-out is an SVG file, but the output is {output}. End its name with .svg.")
    with writing_to(output):
        if output.exists() and not force:
            raise StoryError(f"{output} already exists. Choose another name, or add --force to replace it.")
    write_bytes(output, cut_out(picture))
    print_line(str(output))
