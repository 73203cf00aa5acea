"""The speed of `suggest` by each method, and of extracting a corpus's events, cold and cached.

python benchmarks/planning.py CORPUS [--stories N] [--writer MODEL]

Needs the models extra, and Linux or macOS.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from processes import timed

import talewright
from talewright.reading.reader import read_pages
from talewright.runtime.engines import open_engine
from talewright.runtime.model_files import DEFAULT_WRITER, cache_folder
from talewright.suggesting.memory import StoryMemory
from talewright.suggesting.planners import choose_planner, load_planner
from talewright.suggesting.steps import MAX_SUGGESTIONS, next_steps

BOOKS = sorted(file.parent for file in (Path(__file__).parents[1] / "examples").glob("*/story.json"))
EXTRACT_EVENTS = """import sys, pathlib
from talewright.reading.corpus.loading import load_corpus
from talewright.reading.event_stories import to_event_stories
stories = load_corpus(pathlib.Path(sys.argv[1])).stories
to_event_stories(stories[: int(sys.argv[2])], "clauses")"""


def loaded_seconds(method: str, drafts: Sequence[Sequence[str]], writer: str) -> float:
    """Return the mean time for three steps. Reading the draft is counted, and loading the models is not."""
    with load_planner(choose_planner(method, None), partial(open_engine, writer)) as models:

        def suggest(pages: Sequence[str], seed: int) -> None:
            memory = StoryMemory.from_reading(read_pages(pages))
            list(islice(next_steps(*models, memory, None, seed), MAX_SUGGESTIONS))

        suggest(["Mia found a kite."], 0)
        start = time.perf_counter()
        for pages in drafts:
            suggest(pages, 1)
        return (time.perf_counter() - start) / len(drafts)


def time_suggest(writer: str) -> None:
    books = [[page.text for page in talewright.load(book).pages] for book in BOOKS]
    drafts = [pages[:length] for pages in books for length in (2, 4)]
    times = {}
    for method in ("lm", "event2event", "character"):
        loaded, flags = loaded_seconds(method, drafts, writer), ["--writer", writer] * (method == "lm")
        whole, _ = timed("-m", "talewright", "suggest", BOOKS[0], "--method", method, "--seed", 1, *flags)
        times[method] = loaded, whole
        print(
            f"{method}: {loaded:.2f} s loaded, {times['lm'][0] / loaded:.1f} times as fast; "
            f"{whole:.1f} s as a command, {times['lm'][1] / whole:.1f} times"
        )


def time_event_extraction(corpus: Path, stories: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        models = [each for each in cache_folder().iterdir() if each.is_dir()]
        for each in models:
            Path(folder, each.name).symlink_to(each)
        os.environ |= {"TALEWRIGHT_CACHE": folder, "LOKY_MAX_CPU_COUNT": "1"}
        alone, _ = timed("-c", EXTRACT_EVENTS, corpus, stories)
        del os.environ["LOKY_MAX_CPU_COUNT"]
        Path(folder, "outlines.sqlite").unlink()
        print(f"events, one process: {alone:.1f} s")
        for title in ("every core", "cached"):
            seconds, _ = timed("-c", EXTRACT_EVENTS, corpus, stories)
            print(f"events, {title}: {seconds:.1f} s, {alone / seconds:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--stories", type=int, default=300)
    parser.add_argument("--writer", default=DEFAULT_WRITER)
    options = parser.parse_args()
    time_suggest(options.writer)
    time_event_extraction(options.corpus, options.stories)


if __name__ == "__main__":
    main()
