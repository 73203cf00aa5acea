"""The `see` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talewright
from talewright.cli.judge import Json
from talewright.cli.tables import print_json, print_line
from talewright.errors import StoryError

Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="A folder from `train`, or a model on the hub.")
]


def see(
    pictures: Annotated[list[Path], Argument(metavar="PICTURE...", help="Photos, or folders of them.")],
    teach: Annotated[
        list[str] | None,
        Option(metavar="NAME=PHOTO", help="A photo, or a folder, of something to know by name. Repeatable."),
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="vlm or frozen; swin for labels alone; detr for boxes alone.")
    ] = "default",
    model: Model = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Save copies here, with the boxes drawn.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the copies that are there.")] = False,
    as_json: Json = False,
) -> None:
    """Caption and label photos, and find the things in them."""
    sights = talewright.see(
        pictures, teach=_lessons(teach or []), method=method, model=model, output=output, force=force
    )
    if as_json:
        print_json(sights)
        return
    for sight in sights:
        print_line(f"{sight.file}: {sight.caption or 'Nothing was found.'}")
        if labels := [f"{each.label} {each.score:.2f}" for each in sight.objects if not each.box]:
            print_line(f"  {', '.join(labels)}")
        for each in sight.objects:
            if each.box:
                print_line(f"  {each.label} {each.score:.2f} at {','.join(f'{e:.0f}' for e in each.box)}")


def _lessons(typed: list[str]) -> dict[str, list[str]]:
    """ "rex" is the same dog as "Rex"."""
    spellings: dict[str, str] = {}
    lessons: dict[str, list[str]] = {}
    for each in typed:
        name, _, photo = (part.strip() for part in each.partition("="))
        if not (name and photo):
            raise StoryError(
                f'--teach {each} needs a name and a photo. Write it as in "--teach Rex=rex.jpg".'
            )
        lessons.setdefault(spellings.setdefault(name.casefold(), name), []).append(photo)
    return lessons
