"""Prompts that interleave pictures and text."""

from collections.abc import Sequence

from talewright.vision.pictures import LabelledImage, Picture

Prompt = Sequence[str | Picture]

END = "\n"
"""Ends a caption or an answer. After its own end token a language model would forget the shots before it."""


def question_prompt(
    picture: Picture, question: str, shots: Sequence[tuple[Picture, str, str]] = (), *, induction: bool = True
) -> Prompt:
    """Each shot is a picture, a question and its answer."""
    parts: list[str | Picture] = [f"Please answer the question.{END}"] if induction else []
    for shown, asked, answer in shots:
        parts += [shown, f"{_asking(asked)} {answer}{END}"]
    return [*parts, picture, _asking(question)]


def naming_prompt(
    supports: Sequence[LabelledImage],
    picture: Picture,
    question: str | None = None,
    *,
    induction: bool = True,
) -> Prompt:
    """Show each support with its name, then ask for a new picture's name, or a question that uses them."""
    *others, last = sorted({each.label for each in supports})
    parts: list[str | Picture] = [f"Answer with {', '.join(others)} or {last}.{END}"] if induction else []
    for shown, name in supports:
        parts += [shown, f" This is a {name}.{END}"]
    return [*parts, picture, _asking(question) if question else " This is a"]


def pictures_in(prompts: Sequence[Prompt]) -> list[Picture]:
    return list(dict.fromkeys(part for each in prompts for part in each if isinstance(part, Picture)))


def _asking(question: str) -> str:
    return f" Question: {' '.join(question.split())} Answer:"
