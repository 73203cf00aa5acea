"""The printed book, set by Typst. Users' words reach it as JSON, never as markup."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

import typst

from talewright.errors import warn
from talewright.publishing.content import BookContent, authors, joint_title
from talewright.publishing.fonts import PrintFonts, print_fonts
from talewright.publishing.html import TEMPLATES

# Sheets lie on their side, the shape of the pictures. Width and height in millimetres.
PAPERS = {"a4": (297.0, 210.0), "letter": (279.4, 215.9), "a5": (210.0, 148.0)}
FOLDING_NOTE = "Print on both sides, flipping on the short edge. Fold the stack in half and staple the fold."
_SHELF_COVER = (148.0, 210.0)


def write_pdf(proofs: Sequence[BookContent], paper: str) -> bytes:
    return _typeset(proofs, PAPERS[paper], _fonts(proofs), "book")


def write_booklets(proofs: Sequence[BookContent], paper: str) -> bytes:
    """Return the books two pages to a side, each on its own sheets, in the order that folds."""
    from talewright.publishing.booklet import impose  # pypdf is slow to import.

    width, height = PAPERS[paper]
    fonts = _fonts(proofs)
    books = [(_typeset([proof], (width / 2, height), fonts, "booklet"), proof.direction) for proof in proofs]
    warn(FOLDING_NOTE)
    return impose(books, joint_title(proofs), authors(proofs))


def cover_png(proof: BookContent) -> bytes:
    """Return the front cover, upright, for an e-reader's shelf."""
    return _typeset([proof], _SHELF_COVER, print_fonts(filter(None, [proof.title, proof.author])), "cover")


def _fonts(proofs: Sequence[BookContent]) -> PrintFonts:
    return print_fonts(passage for proof in proofs for passage in proof.passages())


def _typeset(
    proofs: Sequence[BookContent],
    size: tuple[float, float],
    fonts: PrintFonts,
    product: Literal["book", "booklet", "cover"],
) -> bytes:
    job = {
        "product": product,
        "title": joint_title(proofs),
        "authors": authors(proofs),
        "size": size,
        "fonts": fonts.families,
        "folding_note": FOLDING_NOTE,
        "books": [asdict(proof) for proof in proofs],
    }
    return typst.compile(
        TEMPLATES / "book.typ",
        font_paths=fonts.files,
        sys_inputs={"job": json.dumps(job)},
        format="png" if product == "cover" else "pdf",
        ppi=120,
    )
