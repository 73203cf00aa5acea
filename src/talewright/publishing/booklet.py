"""Pages laid two to a side, so that the printed stack folds into a book."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import cast

from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, IndirectObject, NameObject, StreamObject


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
