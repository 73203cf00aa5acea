"""What a row of a table of premises asks for."""

import re

from talewright.drawing.looks.parsing import parse_character
from talewright.errors import StoryError
from talewright.files.tables import Record
from talewright.writing.brief import DEFAULT_AGE, DEFAULT_PAGES, Brief

# As typed ("5 years"), or as a spreadsheet saves it ("5.0").
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:[.,]0+)?(?: ?(?:pages?|years?(?: old)?|yrs?))?", re.IGNORECASE)


def parse_number(row: Record, column: str) -> int | None:
    """Return None for an empty cell."""
    if not (cell := row.get(column)):
        return None
    if number := _WHOLE_NUMBER.fullmatch(cell):
        return int(number[1])
    raise StoryError(f'The {column} column has "{cell[:40]}". Give a whole number, or leave it empty.')


def parse_cast(row: Record) -> list[str]:
    cast = [each.strip() for each in re.split(r"[;\n]", row.get("cast", "")) if each.strip()]
    for each in cast:
        if "," in re.split("[:：=]", each)[0]:
            raise StoryError(
                f'The cast column has "{each[:40]}". Put ; between characters, and a colon after a name, '
                'as in "Mia: girl, curly hair; Tom".'
            )
    return cast


def checked_brief(row: Record) -> Brief:
    """Return the row's brief, or refuse the table by the row's number."""
    try:
        age, pages = parse_number(row, "age"), parse_number(row, "pages")
        brief = Brief(
            row["premise"],
            DEFAULT_PAGES if pages is None else pages,
            DEFAULT_AGE if age is None else age,
            tuple(map(parse_character, parse_cast(row))),
        )
        brief.check()
    except StoryError as error:
        raise StoryError(f"Row {row.row}: {error}") from error
    return brief
