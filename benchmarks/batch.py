"""`tell --batch` beside one `tell` for each row, as whole warm processes in one run.

python benchmarks/batch.py [--premises TABLE] [--only quick|default] [--every N] [--keep DIR] [--writer MODEL]

Needs Linux or macOS.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from processes import timed

import talewright
from talewright.book.request import parse_cast
from talewright.files.books import books_in
from talewright.files.tables import read_table
from talewright.runtime.model_files import DEFAULT_WRITER

MODES = ("quick", "default")


def mean_words(shelf: Path) -> float:
    return fmean(
        sum(len(page.text.split()) for page in talewright.load(book).pages) for book in books_in(shelf)
    )


def compare(mode: str, premises: Path, shelf: Path, writer: str, every: int) -> None:
    tell = ["-m", "talewright", "tell", "--force", "--writer", writer, *(["--quick"] * (mode == "quick"))]
    timed(*tell, "A cat", "--pages", 1, "-o", shelf / "warm-up")
    together, memory = timed(*tell, "--batch", premises, "--seed", 0, "-o", shelf / "batch")
    print(f"{mode}: the batch took {together:.0f} s in {memory:.2f} GB", flush=True)
    singles, rows = [], read_table(premises, ["premise"])
    for place, row in list(enumerate(rows))[::every]:
        asked = [row["premise"], "--age", row["age"], "--pages", row["pages"], "--seed", place]
        cast = [word for character in parse_cast(row) for word in ("--cast", character)]
        singles.append(timed(*tell, *asked, *cast, "-o", shelf / "single" / f"{place + 1:02}"))
    shared, alone = together / len(rows), fmean(seconds for seconds, _ in singles)
    print(
        f"{mode}: {len(singles)} single runs took {alone:.1f} s each in {max(gb for _, gb in singles):.2f} GB"
    )
    for way in ("batch", "single"):
        print(f"{mode}: {mean_words(shelf / way):.0f} words a book ({way})")
    print(f"{mode}: batch / single runs = {shared / alone:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--premises", type=Path, default=Path(__file__).with_name("premises.csv"))
    parser.add_argument("--only", choices=MODES)
    parser.add_argument("--every", type=int, default=1, help="Time a single run for only every Nth row.")
    parser.add_argument("--keep", type=Path, help="Leave the books in this folder.")
    parser.add_argument("--writer", default=DEFAULT_WRITER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for mode in [options.only] if options.only else MODES:
            shelf = (options.keep or Path(scratch)) / mode
            compare(mode, options.premises, shelf, options.writer, options.every)


if __name__ == "__main__":
    main()
