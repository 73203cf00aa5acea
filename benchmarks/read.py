"""Reading's speed and memory beside spaCy's own parse, and whether every book reads.

Usage: python benchmarks/read.py STORYBOOKS FABLES

STORYBOOKS is a folder of Global Storybooks .md files, and FABLES is Project Gutenberg's 11339.txt.
Times are CPU seconds with the models loaded. Exits 1 if a target is missed.
"""

import multiprocessing
import resource
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from talewright.files.drafts import read_draft
from talewright.reading.reader import read_pages
from talewright.runtime.parser import load_full_parser, load_parser

Pages = Sequence[str]

NOVEL_WORDS = 100_000
COMPARE_EVERY = 6
WARM_UP = ['A shy crab named Coral hid. "Hello," she said.']


def cpu_seconds(work: Callable[[Pages], object], pages: Pages) -> float:
    started = time.process_time()
    work(pages)
    return time.process_time() - started


def read_every_book(books: dict[Path, Pages]) -> tuple[int, Counter[str]]:
    """Return how many books failed, and the time that each reader took on a sample of them."""
    baselines: dict[str, Callable[[Pages], object]] = {
        "spaCy": lambda pages: list(load_full_parser().pipe(pages)),
        "spaCy's tagger and parser alone": lambda pages: list(load_parser().pipe(pages)),
    }
    for work in (read_pages, *baselines.values()):
        work(WARM_UP)
    failures, seconds = 0, Counter[str]()
    for number, (path, pages) in enumerate(books.items()):
        try:
            ours = cpu_seconds(lambda pages: read_pages(pages).model_dump_json(), pages)
        except Exception as error:
            failures += 1
            print(f"{path}: {error!r}", file=sys.stderr)
            continue
        if number % COMPARE_EVERY == 1:
            seconds.update(
                {"reading": ours} | {name: cpu_seconds(work, pages) for name, work in baselines.items()}
            )
    return failures, seconds


def join_into_novel(pages: Pages, words: int) -> Pages:
    """Join pages into one long text of so many words, on a single page."""
    taken, count = [], 0
    for page in pages:
        if count >= words:
            return ["\n\n".join(taken)]
        taken.append(page)
        count += len(page.split())
    raise SystemExit(f"The books have only {count:,} words; a novel needs {words:,}.")


def read_novel(text: Pages) -> tuple[float, float]:
    """Return CPU seconds and the process's peak memory in GB."""
    read_pages(WARM_UP)
    seconds = cpu_seconds(lambda pages: read_pages(pages).model_dump_json(), text)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def in_fresh_process(text: Pages) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(read_novel, text).result()


def main(storybooks: Path, fables: Path) -> None:
    warnings.simplefilter("ignore")
    paths = [fables, *sorted(path for path in storybooks.rglob("*.md") if path.name != "SOURCE.md")]
    books = {path: read_draft(path).pages for path in paths}
    # Before this process grows: on Linux a child's peak starts from its parent's.
    pages = [page for book in list(books.values())[::-1] for page in book]
    long, peak = in_fresh_process(join_into_novel(pages, NOVEL_WORDS))
    short, _ = in_fresh_process(join_into_novel(pages[::10], NOVEL_WORDS // 10))
    failures, seconds = read_every_book(books)
    ours = seconds.pop("reading")
    rows = [
        (f"errors in {len(books) - 1} storybooks and the fables", failures, 0),
        *(
            (f"time / {name} ({theirs:.1f} s)", ours / theirs, 1.5 if name == "spaCy" else None)
            for name, theirs in seconds.items()
        ),
        (f"peak GB for {NOVEL_WORDS:,} words", peak, 1.5),
        (f"time for those ({long:.1f} s) / time for a tenth", long / short, 12),
    ]
    for name, value, target in rows:
        print(f"{name:58}{value:6.2f}" + ("" if target is None else f"   at most {target}"))
    sys.exit(any(target is not None and value > target for _, value, target in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
