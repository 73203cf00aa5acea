"""Markdown drafts. Emphasis and links are markup; HTML, maths and everything else are kept as text."""

import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from talewright.files.drafts.lines import Line, plain_text_lines

_INLINE = MarkdownIt("zero").enable(["emphasis", "escape", "link", "image"])
_MARKUP = re.compile(r"[*_\[\\]")
_QUOTE_MARKS = re.compile(r"^(?:>(?: |\r?$))+", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A---\s*?\n((?:[a-z_-]+:.*\n(?:[ -] .*\n)*)+)---\s*?\n")
_TITLE_OR_AUTHOR = re.compile(r"""^(title|author): *(["']?)(.+?)\2\r?$""", re.MULTILINE)


def markdown_lines(text: str) -> list[Line]:
    if front := _FRONT_MATTER.match(text):
        named = (f"{key}: {value}\n\n" for key, _, value in _TITLE_OR_AUTHOR.findall(front[1]))
        text = "".join(named) + text[front.end() :]
    paragraphs: list[list[Line]] = []
    for line in plain_text_lines(_QUOTE_MARKS.sub("", text)):
        if line.gap == "paragraph":
            paragraphs.append([])
        paragraphs[-1].append(line)
    return [line for paragraph in paragraphs for line in _without_markup(paragraph)]


def _without_markup(paragraph: list[Line]) -> Iterator[Line]:
    """Emphasis may run over several lines, so a paragraph is parsed whole."""
    source = "\n".join(line.text for line in paragraph)
    if not _MARKUP.search(source):
        yield from paragraph
        return
    gap = paragraph[0].gap
    texts = _plain_text(_INLINE.parseInline(source)[0].children or []).split("\n")
    for line, text in zip(paragraph, texts, strict=False):  # A link that spans lines leaves fewer.
        words = text.removesuffix("\0").strip()
        if words or line.kind != "text":
            yield replace(line, text=words, gap=gap, removed_width=len(line.text) - len(words))
            gap = "hard" if text.endswith("\0") else "soft"


def _plain_text(tokens: list[Token]) -> str:
    """Return the words, with a NUL (which the parser never passes on) before each forced line break."""
    parts: list[str] = []
    in_word: list[bool] = []
    url = ""
    for token in tokens:
        if token.type == "text":
            parts.append(token.content)
        elif token.type == "hardbreak":
            parts.append("\0\n")
        elif token.type == "link_open":
            url = str(token.attrs["href"])
        elif token.type == "link_close" and url and parts[-1:] != [url]:
            parts.append(f" ({url})")
        elif token.type in ("em_open", "strong_open"):
            # The stars of 2*3*4 are not emphasis.
            in_word.append(bool(parts) and parts[-1][-1:].isalnum())
            parts.append(token.markup * in_word[-1])
        elif token.type in ("em_close", "strong_close"):
            parts.append(token.markup * in_word.pop())
    return "".join(parts)
