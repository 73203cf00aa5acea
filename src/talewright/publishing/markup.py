"""The templates that HTML and EPUB are filled from. Whatever goes into one is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

TEMPLATES = Path(__file__).with_name("templates")


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def static(name: str) -> str:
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
