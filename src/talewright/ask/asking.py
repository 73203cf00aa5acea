"""`ask`: an answer, with what it rests on."""

import os
from os import fspath
from pathlib import Path

from pydantic import BaseModel

from talewright.errors import StoryError
from talewright.files.reading import Place, check_typed
from talewright.runtime.extras import require_models


class Answer(BaseModel, frozen=True):
    answer: str
    evidence: tuple[str, ...]
    """For a photo, its caption: what the model took it to show."""


def ask(source: Place, question: str, *, method: str = "default", model: Place | None = None) -> Answer:
    """Answer a question about a photo. `method` is vlm or frozen, and `model` is the one for it."""
    from talewright.corpora.pictures import Picture
    from talewright.files.photos import read_photo
    from talewright.see.methods import open_answerer

    check_typed(question=[question])
    if not any(letter.isalnum() for letter in question):
        raise StoryError('The question is empty. Ask one, as in "What colour is the ball?"')
    picture = Picture(Path(source))
    if os.path.isdir(source):  # noqa: PTH112 (never raises)
        raise StoryError(f"{source} is a folder, and `ask` answers about one photo. Give the photo's file.")
    read_photo(picture.file, 32)
    require_models("Asking about a photo")
    answerer = open_answerer(method, None if model is None else fspath(model))
    answer = answerer.answer(picture, " ".join(question.split()))
    return Answer(answer=answer, evidence=tuple(filter(None, answerer.captions([picture]))))
