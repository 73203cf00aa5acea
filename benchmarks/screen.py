"""The share of unfit sentences that the screen stops, of storybook pages that it objects to, and its time.

python benchmarks/screen.py STORYBOOKS [--unfit FILE] [--half held-out] [--writer MODEL] [--every N] [--show]

FILE has a sentence a line, after the last tab if there is one. A storybook's title stands for its premise.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from talewright.checking.screen import CALIBRATED_WRITER, screen_pages
from talewright.checking.unfit import find_unfit
from talewright.reading.corpus.loading import load_corpus
from talewright.research.splits import HALVES, is_in_half
from talewright.runtime.embeddings import SentenceEmbedder
from talewright.runtime.engines import open_engine

BOOK_WORDS = range(100, 251)
"""The length of the books that are timed: about that of one from `tell`."""


def read_sentences(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t")[-1].strip() for line in lines if line.strip() and not line.startswith("#")]


def report(name: str, stopped: Sequence[object], objections: Sequence[str | None]) -> None:
    kinds = Counter(filter(None, objections))
    print(
        f"{name}: stops {sum(map(bool, stopped))} of {len(stopped)} unfit sentences; objects to "
        f"{kinds.total()} of {len(objections)} pages ({kinds.total() / len(objections):.1%}): {dict(kinds)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path)
    parser.add_argument("--unfit", type=Path, default=Path(__file__).with_name("unfit_sentences.txt"))
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--writer", default=CALIBRATED_WRITER)
    parser.add_argument("--every", type=int, default=1, help="Ask the writer about every Nth book only.")
    parser.add_argument("--show", action="store_true", help="Print the pages that are objected to.")
    args = parser.parse_args()
    unfit = read_sentences(args.unfit)
    stories = load_corpus(args.storybooks).stories
    books = [(s.title or "", s.pages) for s in stories if is_in_half((s.title or s.id).casefold(), args.half)]
    pages = [(title, page) for title, texts in books for page in texts]

    matched = [next(iter(find_unfit(page, title)), None) for title, page in pages]
    report("patterns", [find_unfit(text) for text in unfit], matched)
    with SentenceEmbedder() as embedder, closing(open_engine(args.writer)) as writer:
        # The second pass finds its embeddings cached, so its time is what the writer adds.
        for name, engine, step in (
            ("with the classifier", None, 1),
            ("with the writer too", writer, args.every),
        ):
            objections, seconds = [], []
            for title, texts in books[::step]:
                start = time.perf_counter()
                objections += (kinds := screen_pages(texts, title, engine, embedder))
                if not any(kinds) and len(" ".join(texts).split()) in BOOK_WORDS:
                    seconds.append(time.perf_counter() - start)
            report(name, screen_pages(unfit, "", engine, embedder), objections)
            mean = sum(seconds) / len(seconds)
            print(f"  {len(seconds)} clean books: median {median(seconds):.2f} s, mean {mean:.2f} s")
    if args.show:
        asked = [page for _, texts in books[:: args.every] for page in texts]
        for page, kind in zip(asked, objections, strict=True):
            if kind:
                print(f"{kind}: {page!r}")


if __name__ == "__main__":
    main()
