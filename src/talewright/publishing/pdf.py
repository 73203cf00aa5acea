"""The printed book, set by Typst. Users' words reach it as JSON, never as markup."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Literal, cast

import typst
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, IndirectObject, NameObject, StreamObject

from talewright.errors import warn
from talewright.publishing.content import BookContent, authors, joint_title
from talewright.publishing.fonts import PrintFonts, print_fonts

# Sheets lie on their side, the shape of the pictures. Width and height in millimetres.
PAPERS = {"a4": (297.0, 210.0), "letter": (279.4, 215.9), "a5": (210.0, 148.0)}
FOLDING_NOTE = "Print on both sides, flipping on the short edge. Fold the stack in half and staple the fold."
_SHELF_COVER = (148.0, 210.0)


def write_pdf(proofs: Sequence[BookContent], paper: str) -> bytes:
    return _typeset(proofs, PAPERS[paper], _fonts(proofs), "book")


def write_booklets(proofs: Sequence[BookContent], paper: str) -> bytes:
    """Return the books two pages to a side, each on its own sheets, in the order that folds."""
    pass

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


def impose(books: Sequence[tuple[bytes, str]], title: str, authors: Sequence[str]) -> bytes:
    """Join PDFs, each a multiple of four pages long and given with its reading direction."""
    writer = PdfWriter()
    for pdf, direction in books:
        pages = PdfReader(BytesIO(pdf)).pages
        width, height = pages[0].mediabox.width, pages[0].mediabox.height
        for pair in _sides(len(pages)):
            left, right = pair[::-1] if direction == "rtl" else pair
            side = writer.add_blank_page(2 * width, height)
            forms = {
                NameObject("/Left"): _form(pages[left], writer),
                NameObject("/Right"): _form(pages[right], writer),
            }
            side[NameObject("/Resources")] = DictionaryObject(
                {NameObject("/XObject"): DictionaryObject(forms)}
            )
            drawing = ContentStream(None, writer)
            drawing.set_data(f"/Left Do 1 0 0 1 {width:.3f} 0 cm /Right Do".encode("ascii"))
            side.replace_contents(drawing)
    writer.add_metadata({"/Title": title} | ({"/Author": ", ".join(authors)} if authors else {}))
    # Print dialogues that read these start with the right settings.
    preferences = writer.create_viewer_preferences()
    preferences[NameObject("/Duplex")] = NameObject("/DuplexFlipShortEdge")
    preferences[NameObject("/PrintScaling")] = NameObject("/None")
    output = BytesIO()
    writer.write(output)
    return output.getvalue()


def _form(page: PageObject, writer: PdfWriter) -> IndirectObject | None:
    """Copy a page as a drawing for another to place. `merge_page` would parse its every stroke."""
    form = cast(StreamObject, page["/Contents"]).clone(writer)
    form[NameObject("/Subtype")] = NameObject("/Form")
    form[NameObject("/BBox")] = page.mediabox
    form[NameObject("/Resources")] = page.raw_get("/Resources").clone(writer)
    return form.indirect_reference


def _sides(count: int) -> Iterator[tuple[int, int]]:
    """Yield the left and right page of each side, from the outside of the booklet in."""
    for early in range(count // 2):
        late = count - 1 - early
        yield (early, late) if early % 2 else (late, early)


TEMPLATES = Path(__file__).with_name("templates")
