"""The function behind `talewright suggest`."""

import os
import random
from contextlib import closing
from pathlib import Path

from talewright.errors import StoryError
from talewright.files.drafts import read_draft
from talewright.files.language import warn_if_not_english
from talewright.read import read_pages
from talewright.runtime.checkpoints import read_checkpoint
from talewright.runtime.engines import open_engine
from talewright.write.dialogue import METHODS, load_speaker
from talewright.write.replies import Suggestion, best_of, by_speaker, by_writer, who_speaks

Place = str | os.PathLike[str]


def suggest(
    draft: Place,
    *,
    reply: bool = False,
    character: str | None = None,
    method: str = "default",
    model: Place | None = None,
    seed: int | None = None,
    writer: Place | None = None,
    writer_model: str | None = None,
    adapter: Place | None = None,
) -> list[Suggestion]:
    """Offer up to three lines that a character might say next.

    The arguments are those of `talewright suggest`, and `reply` must be True.
    """
    if not reply:
        raise StoryError("`suggest` offers what a character might say next. Add --reply.")
    method = _method(method, model)
    if method != "lm" and (writer or writer_model or adapter):
        raise StoryError(f"The method {method} uses no writer. Leave out --writer and --adapter, or --model.")
    source = read_draft(draft)
    story = "\n\n".join(source.pages).strip()
    if not story:
        raise StoryError(f"{draft} has no words yet. Write the start of the story first.")
    warn_if_not_english(story)
    reading = read_pages(source.pages, source.book.story.cast if source.book else ())
    who = who_speaks(reading, character)
    seed = random.getrandbits(31) if seed is None else seed
    if model is not None:
        lines = by_speaker(load_speaker(method, Path(model)), reading, seed)
    else:
        with closing(open_engine(writer, writer_model, adapter=adapter)) as engine:
            lines = by_writer(engine, reading, story, who, seed)
    return best_of(lines, reading, story, who)


def _method(name: str, model: Place | None) -> str:
    if name not in ("default", *METHODS):
        raise StoryError(f'There is no dialogue method "{name}". Choose from: {", ".join(METHODS)}.')
    if model is None:
        if name not in ("default", "lm"):
            raise StoryError(
                f"Train {name} with `talewright train {name} --data PATH -o DIR`, and give --model DIR."
            )
        return "lm"
    checkpoint = read_checkpoint(Path(model))
    if not checkpoint or checkpoint.recipe.method not in METHODS:
        raise StoryError(
            f"{model} holds no trained dialogue model. A model that writes is given as --writer."
        )
    if name not in ("default", checkpoint.recipe.method):
        raise StoryError(
            f"{model} was trained by {checkpoint.recipe.method}, not {name}. Leave --method out."
        )
    return checkpoint.recipe.method
