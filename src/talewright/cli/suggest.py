"""The command for a writer who is stuck."""

from pathlib import Path
from typing import Annotated

from typer import Option

import talewright
from talewright.cli.judge import Draft, Json
from talewright.cli.make import Adapter, Realiser, Seed, Writer, WriterModel
from talewright.cli.tables import print_json, print_line


def suggest(
    draft: Draft,
    character: Annotated[
        str | None,
        Option(metavar="NAME", help='Who acts or speaks. Describe someone new as "Rex: a grumpy old dog".'),
    ] = None,
    reply: Annotated[bool, Option("--reply", help="Offer a character's next line.")] = False,
    method: Annotated[
        str, Option(metavar="NAME", help="event2event, character or lm. For a reply, lm.")
    ] = "default",
    model: Annotated[Path | None, Option(metavar="DIR", help="A model that `train` made.")] = None,
    realiser: Realiser = None,
    seed: Seed = None,
    writer: Writer = None,
    writer_model: WriterModel = None,
    adapter: Adapter = None,
    as_json: Json = False,
) -> None:
    """Offer what could happen next, or what a character might do or say."""
    suggestions = talewright.suggest(
        draft,
        reply=reply,
        character=character,
        method=method,
        model=model,
        realiser=realiser,
        seed=seed,
        writer=writer,
        writer_model=writer_model,
        adapter=adapter,
    )
    if as_json:
        print_json(suggestions)
        return
    for number, each in enumerate(suggestions, 1):
        if reply:
            print_line(f"{each.speaker}: “{each.text}”")
            continue
        event = each.event
        slots = (event.subject, event.verb, event.object, event.modifier)
        print_line(f"{number}. {each.text}  <{', '.join(slot or '∅' for slot in slots)}>")
        if each.why:
            print_line(f"   {each.why}")
    if portrait := suggestions[0].character:
        actions = (f"{each.verb} {each.chance:.0%}" for each in portrait.actions)
        others = (each.name + (f" ({each.story})" if each.story else "") for each in portrait.neighbours)
        print_line(f"\nLikeliest for {portrait.name}: {', '.join(actions)}.\nMost like: {', '.join(others)}.")
