"""The book as one web page that needs no other file."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from talewright.publishing.content import BookContent, Picture, authors, joint_title
from talewright.publishing.fonts import web_fonts


def write_html(proofs: Sequence[BookContent]) -> bytes:
    fonts = {weight: _data_url("font/woff", font) for weight, font in web_fonts(proofs).items()}
    page = render_template(
        "book.html",
        books=proofs,
        title=joint_title(proofs),
        authors=authors(proofs),
        fonts=fonts,
        source=_picture_url,
        static=read_static,
    )
    return page.encode("utf-8")


def _picture_url(picture: Picture) -> str:
    # In an <img>, a drawing cannot run a script, load a file, or clash with another's ids.
    return _data_url("image/svg+xml", picture.svg.encode("utf-8"))


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode('ascii')}"


# MERGED The templates that HTML and EPUB are filled from. Whatever goes into one is escaped.

TEMPLATES = Path(__file__).with_name("templates")


def render_template(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def read_static(name: str) -> str:
    """Return a style sheet or script, which holds nothing of the user's."""
    return (TEMPLATES / name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES, encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
