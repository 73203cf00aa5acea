"""Pages laid two to a side, so that the printed stack folds into a book."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from pypdf import PdfReader, PdfWriter, Transformation
from pypdf.generic import NameObject


def impose(books: Sequence[tuple[bytes, str]], title: str, authors: Sequence[str]) -> bytes:
    """Join PDFs, each a multiple of four pages long and given with its reading direction."""
    writer = PdfWriter()
    for pdf, direction in books:
        pages = PdfReader(BytesIO(pdf)).pages
        width, height = pages[0].mediabox.width, pages[0].mediabox.height
        for pair in _sides(len(pages)):
            left, right = pair[::-1] if direction == "rtl" else pair
            side = writer.add_blank_page(2 * width, height)
            side.merge_page(pages[left])
            side.merge_transformed_page(pages[right], Transformation().translate(width, 0))
            side.compress_content_streams()
    writer.add_metadata({"/Title": title} | ({"/Author": ", ".join(authors)} if authors else {}))
    # Print dialogues that read these start with the right settings.
    preferences = writer.create_viewer_preferences()
    preferences[NameObject("/Duplex")] = NameObject("/DuplexFlipShortEdge")
    preferences[NameObject("/PrintScaling")] = NameObject("/None")
    output = BytesIO()
    writer.write(output)
    return output.getvalue()


def _sides(count: int) -> Iterator[tuple[int, int]]:
    """Yield the left and right page of each side, from the outside of the booklet in."""
    for early in range(count // 2):
        late = count - 1 - early
        yield (early, late) if early % 2 else (late, early)
