"""A finished book beside the bare text from other engines, as whole warm processes in one run.

python benchmarks/tell.py [--rounds N] [--writer MODEL]

Each peer writes exactly as many tokens as the book that it is compared with has. Needs the native and
models extras, and Linux or macOS.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from processes import timed
from tokenizers import Tokenizer

import talewright
from talewright.runtime.downloads import fetch_checkpoint
from talewright.runtime.hardware import thread_count
from talewright.runtime.model_files import DEFAULT_WRITER, converted_path

PREMISES = [
    "A shy crab is afraid of the waves",
    "A hen wants to see the sea",
    "A cat is jealous of the new baby",
]

TRANSFORMERS = """
import sys
from transformers import AutoModelForCausalLM, AutoTokenizer
folder, prompt, tokens = sys.argv[1], sys.argv[2], int(sys.argv[3])
tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
messages = [{"role": "user", "content": prompt}]
chat = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
written = model.generate(**chat, do_sample=True, min_new_tokens=tokens, max_new_tokens=tokens)
print(tokenizer.decode(written[0]))
"""
LLAMA_CPP = """
import sys
from llama_cpp import Llama
path, prompt, tokens, threads = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
model = Llama(path, n_ctx=1024, n_threads=threads, n_threads_batch=threads, verbose=False)
never_stop = {model.token_eos(): -1000}
messages = [{"role": "user", "content": prompt}]
print(model.create_chat_completion(messages, max_tokens=tokens, logit_bias=never_stop))
"""
# Timed from inside, in a fresh process, so that the imports and first use of each part are counted.
PICTURES = """
import sys, time
from pathlib import Path
from talewright.files.books import Book, load_book
from talewright.reading.reader import read_pages
story = load_book(Path(sys.argv[1])).story
reading = read_pages([page.text for page in story.pages], story.cast)
start = time.perf_counter()
from talewright.drawing.staging.pipeline import stage_story
from talewright.publishing import build_editions
build_editions(Book(stage_story(story, reading)))
print(time.perf_counter() - start)
"""


def one_round(premise: str, seed: int, writer: str, checkpoint: Path, folder: Path) -> dict[str, float]:
    tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
    tell = ["-m", "talewright", "tell", premise, "-o", folder, "--force", "--seed", seed, "--writer", writer]
    prompt = f"Write a very short story for a 5-year-old about this: {premise}."

    def tokens() -> int:
        return len(tokenizer.encode("\n\n".join(page.text for page in talewright.load(folder).pages)))

    quick, _ = timed(*tell, "--quick")
    llama_cpp, _ = timed("-c", LLAMA_CPP, converted_path(writer), prompt, tokens(), thread_count())
    book, memory = timed(*tell)
    transformers, _ = timed("-c", TRANSFORMERS, checkpoint, prompt, tokens())
    pictures = float(subprocess.check_output([sys.executable, "-c", PICTURES, folder]))
    return {
        "tokens in the book": tokens(),
        "book, s": book,
        "transformers, s": transformers,
        "book / transformers": book / transformers,
        "quick book, s": quick,
        "llama.cpp, s": llama_cpp,
        "quick book / llama.cpp": quick / llama_cpp,
        "drawing and publishing / book": pictures / book,
        "peak memory, GB": memory,
        "--help, s": median(timed("-m", "talewright", "--help")[0] for _ in range(5)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--writer", default=DEFAULT_WRITER)
    options = parser.parse_args()
    checkpoint = fetch_checkpoint(options.writer)
    with tempfile.TemporaryDirectory() as folder:
        warm_up = ["tell", "A cat", "-o", folder, "--pages", 1, "--quick", "--writer", options.writer]
        timed("-m", "talewright", *warm_up)
        timed("-c", TRANSFORMERS, checkpoint, "Hello", 1)
        rounds = [
            one_round(PREMISES[seed % len(PREMISES)], seed, options.writer, checkpoint, Path(folder))
            for seed in range(options.rounds)
        ]
    for name in rounds[0]:
        values = [each[name] for each in rounds]
        print(
            f"{name:44} median {median(values):7.2f}   rounds {' '.join(f'{value:.2f}' for value in values)}"
        )


if __name__ == "__main__":
    main()
