"""Speed and perplexity of each precision, and the speed of each binding of llama.cpp, in one run.

python benchmarks/engines.py STORYBOOKS [--writer MODEL] [--keep DIR]
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import llama_cpp
import numpy as np
from gguf import GGMLQuantizationType as Precision

from talewright.files.drafts import read_draft
from talewright.runtime.convert import convert_llama
from talewright.runtime.engines import Engine, Request
from talewright.runtime.engines.native import NativeEngine
from talewright.runtime.engines.portable import PortableEngine
from talewright.runtime.hardware import thread_count
from talewright.runtime.model_files import DEFAULT_WRITER, fetch_file

PRECISIONS = (Precision.Q8_0, Precision.Q4_0, Precision.IQ4_NL)
BOOKS, TOKENS_PER_BOOK, TOKENS_WRITTEN = 8, 160, 40
CHAT = b"<|im_start|>user\nTell a story.<|im_end|>\n<|im_start|>assistant\n"


def perplexity(path: Path, texts: list[str]) -> float:
    threads = thread_count()
    model = llama_cpp.Llama(str(path), logits_all=True, n_threads_batch=threads, verbose=False)
    start = model.tokenize(CHAT, add_bos=False, special=True)
    nlls = []
    for text in texts:
        tokens = model.tokenize(text.encode(), add_bos=False)[:TOKENS_PER_BOOK]
        model.reset()
        model.eval(start + tokens)
        scores = model.logits_to_logprobs(model.scores[len(start) - 1 : len(start) - 1 + len(tokens)])
        nlls += list(-scores[np.arange(len(tokens)), tokens])
    model.close()
    return float(np.exp(np.mean(nlls)))


def tokens_per_second(engine: Engine, sequences: int) -> float:
    requests = [Request("Tell a very long story.", "Once", seed, TOKENS_WRITTEN) for seed in range(sequences)]
    engine.generate(requests)
    start = time.perf_counter()
    engine.generate(requests)
    return sequences * TOKENS_WRITTEN / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path, help="the folder that holds asp/ and pb/")
    parser.add_argument("--writer", default=DEFAULT_WRITER)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the converted models")
    options = parser.parse_args()
    paths = sorted(options.storybooks.glob("*/en/[0-9]*.md"))
    texts = [" ".join(read_draft(path).pages) for path in paths[:: len(paths) // BOOKS][:BOOKS]]
    with tempfile.TemporaryDirectory() as scratch:
        for precision in PRECISIONS:
            path = (options.keep or Path(scratch)) / f"{precision.name}.gguf"
            if not path.exists():
                convert_llama(lambda name: fetch_file(options.writer, name), path, precision)
            print(
                f"{precision.name}: {path.stat().st_size / 1e9:.2f} GB, "
                f"perplexity {perplexity(path, texts):.2f}"
            )
            for binding in (NativeEngine, PortableEngine)[: 1 if precision == Precision.Q8_0 else 2]:
                with closing(binding(path, precision.name)) as engine:
                    one, four = tokens_per_second(engine, 1), tokens_per_second(engine, 4)
                print(
                    f"  {binding.__name__}: {one:.1f} tokens a second, {four:.1f} for four",
                    flush=True,
                )


if __name__ == "__main__":
    main()
