"""The screen for unfit content in generated pages."""

from collections.abc import Sequence

from talewright.checking.unfit import find_unfit
from talewright.runtime.embeddings import SentenceEmbedder
from talewright.runtime.engines import Engine


def screen_pages(
    pages: Sequence[str], user_text: str, engine: Engine | None, embedder: SentenceEmbedder
) -> list[str | None]:
    """Return the kind of unfit content on each page, or None. `user_text` may allow a grim subject."""
    return [next(iter(find_unfit(page, user_text)), None) for page in pages]
