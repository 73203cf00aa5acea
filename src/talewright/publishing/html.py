"""The book as one web page that needs no other file."""

from base64 import b64encode
from collections.abc import Sequence

from talewright.publishing.fonts import web_fonts
from talewright.publishing.markup import fill, static
from talewright.publishing.pictures import Picture
from talewright.publishing.proof import Proof, authors, joint_title


def write_html(proofs: Sequence[Proof]) -> bytes:
    fonts = {weight: _data_url("font/woff", font) for weight, font in web_fonts(proofs).items()}
    page = fill(
        "book.html",
        books=proofs,
        title=joint_title(proofs),
        authors=authors(proofs),
        fonts=fonts,
        source=_picture_url,
        static=static,
    )
    return page.encode("utf-8")


def _picture_url(picture: Picture) -> str:
    # In an <img>, a drawing cannot run a script, load a file, or clash with another's ids.
    return _data_url("image/svg+xml", picture.svg.encode("utf-8"))


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode('ascii')}"
