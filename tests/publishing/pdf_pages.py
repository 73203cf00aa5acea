"""What a PDF shows, as PDFium sees it."""

from collections.abc import Iterator

import numpy as np
import pypdfium2 as pdfium

from talewright.drawing.geometry import Box

MM = 72 / 25.4


def page_texts(pdf: bytes) -> list[str]:
    return [page.get_textpage().get_text_range().replace("\r\n", "\n") for page in pdfium.PdfDocument(pdf)]


def half_texts(pdf: bytes) -> list[tuple[str, str]]:
    """Return the words on the left and on the right of each side of a booklet."""
    halves = []
    for page in pdfium.PdfDocument(pdf):
        text, fold = page.get_textpage(), page.get_width() / 2
        left, right = text.get_text_bounded(right=fold), text.get_text_bounded(left=fold)
        halves.append((" ".join(left.split()), " ".join(right.split())))
    return halves


def without_spaces(text: str) -> str:
    return "".join(text.split())


def letters(page: pdfium.PdfPage) -> Iterator[tuple[str, Box]]:
    """Yield each printed character with its box, in points from the top left."""
    text, height = page.get_textpage(), page.get_height()
    for index in range(text.count_chars()):
        if (letter := chr(pdfium.raw.FPDFText_GetUnicode(text, index))).strip():
            left, bottom, right, top = text.get_charbox(index)
            yield letter, Box(left, height - top, right, height - bottom)


def pixels(page: pdfium.PdfPage) -> np.ndarray:
    """Return (height, width, 3) colours, a pixel to a point."""
    return np.asarray(page.render().to_pil().convert("RGB")).astype(int)


def pixels_without_words(page: pdfium.PdfPage) -> np.ndarray:
    for words in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_TEXT]):
        pdfium.raw.FPDFTextObj_SetTextRenderMode(words, pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return pixels(page)
