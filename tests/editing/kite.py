"""A small book to correct."""

from functools import cache

from talewright.book.illustrating import illustrate_draft
from talewright.files.drafts import Draft

PAGES = (
    "Mia was a little girl who lived by the beach. She had a red kite.",
    "Mia held her kite. She was happy.",
    "Then the wind took the kite. Mia was sad.",
    "Her brother Tom came. He had a ball.",
    "Mia and Tom went to the forest.",
    "They found the kite under a tree. Mia hugged her brother.",
)


@cache
def kite_book(pages=PAGES, title="Mia and Her Kite"):
    return illustrate_draft(Draft(title, None, pages), title)
