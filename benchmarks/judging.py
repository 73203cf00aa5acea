"""The speed of `lm` beside a plain transformers loop, and of `check` beside `tell`, in one run.

python benchmarks/judging.py CLOZE_TABLE [--rows N] [--writer MODEL]

Needs the native and models extras, and Linux or macOS.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch
from processes import timed
from transformers import AutoModelForCausalLM, AutoTokenizer

from talewright.papers.story_cloze import by_likelihood
from talewright.papers.story_cloze.examples import paired, with_endings
from talewright.reading.corpus.formats import ClozeStory
from talewright.research.datasets.stories import find_cloze_table, read_cloze
from talewright.runtime.downloads import fetch_checkpoint
from talewright.runtime.engines import open_scorer
from talewright.runtime.model_files import DEFAULT_WRITER

CHECK = "import sys, talewright; talewright.check(sys.argv[1], method=sys.argv[2])"


def ours(stories: Sequence[ClozeStory], writer: str) -> tuple[float, list[bool]]:
    with open_scorer(writer) as scorer:
        scorer.nll([("Warm", " up")])
        start = time.perf_counter()
        marks = by_likelihood(stories, scorer)["normalised"]
        return time.perf_counter() - start, [second > first for first, second in marks]


@torch.inference_mode()
def plain_loop(stories: Sequence[ClozeStory], writer: str) -> tuple[float, list[bool]]:
    """In float32, which is the faster for it on a processor without bfloat16."""
    folder = fetch_checkpoint(writer)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model(torch.tensor([[1, 2]]))
    start, marks = time.perf_counter(), []
    for context, ending in with_endings(stories):
        before, after = tokenizer.encode(f"\n{context}"), tokenizer.encode(f" {ending}")
        labels = torch.tensor([[-100] * len(before) + after])
        marks.append(-float(model(torch.tensor([before + after]), labels=labels).loss))
    return time.perf_counter() - start, [second > first for first, second in paired(marks)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--writer", default=DEFAULT_WRITER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as book:
        tell = ["-m", "talewright", "tell", "A hen wants to see the sea", "-o", book, "--force", "--seed", 1]
        timed(*tell, "--writer", options.writer, "--pages", 1, "--quick")
        writing, _ = timed(*tell, "--writer", options.writer)
        print(f"tell: {writing:.1f} s")
        for method in ("default", "nli"):
            timed("-c", CHECK, book, method)
            seconds, memory = timed("-c", CHECK, book, method)
            share = seconds / writing
            print(f"check, {method}: {seconds:.1f} s, {memory:.2f} GB; {share:.2f} of tell (under 0.5)")
    stories = read_cloze(find_cloze_table(options.table, ("test", "validation")))[: options.rows]
    (fast, chosen), (slow, wanted) = ours(stories, options.writer), plain_loop(stories, options.writer)
    print(f"lm: {fast:.1f} s, transformers: {slow:.1f} s; {slow / fast:.2f} times as fast (at least 1.5)")
    print(f"The same ending in {sum(map(bool.__eq__, chosen, wanted))} of {len(stories)} rows")


if __name__ == "__main__":
    main()
