"""Staging over the storybooks: hidden faces, repeated pictures, and time beside the writer's.

python benchmarks/staging.py STORYBOOKS [--every N] [--method M] [--writer MODEL | --no-writer]
"""

import argparse
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from talewright.drawing.illustrators import Illustrator, choose_illustrator
from talewright.drawing.render import render_scene
from talewright.drawing.staging.scenes import has_same_content, is_same_picture
from talewright.reading.reader import read_pages
from talewright.research.jobs.illustrate import read_storybook
from talewright.runtime.engines import Request, open_engine
from talewright.story import Story

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from drawing.rasters import hidden_faces

PROMPT = "Write a story for a five-year-old about a shy crab who is afraid of the waves."
WORDS_ON_A_PAGE = 30


def illustrate(story: Story, draw: Illustrator, seconds: Counter[str], clock: bool) -> Story:
    now = time.perf_counter if clock else time.process_time
    marks = [now()]
    reading = read_pages([page.text for page in story.pages])
    marks.append(now())
    story = draw(story, reading, {})
    marks.append(now())
    for scene in (story.cover, *(page.scene for page in story.pages)):
        render_scene(scene, story.cast)
    marks.append(now())
    seconds.update(
        {
            step: end - start
            for step, (start, end) in zip(("read", "stage", "draw"), pairwise(marks), strict=True)
        }
    )
    return story


def seconds_to_write_a_page(writer: str | None) -> float:
    """Time one draft from a loaded model: the least that `tell` ever asks of it."""
    with closing(open_engine(writer)) as engine:
        engine.generate([Request(PROMPT, max_tokens=4)])
        start = time.perf_counter()
        (text,) = engine.generate([Request(PROMPT, max_tokens=200)])
        return (time.perf_counter() - start) / len(text.split()) * WORDS_ON_A_PAGE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("storybooks", type=Path, help="the folder that holds asp/ and pb/")
    parser.add_argument("--every", type=int, default=5, help="take every Nth book; 1 takes them all")
    parser.add_argument("--method", default="rules", help="the illustrator")
    parser.add_argument("--writer", help="the model to compare with, if not the default")
    parser.add_argument("--no-writer", action="store_true", help="compare with nothing, and give CPU time")
    options = parser.parse_args()

    paths = sorted(options.storybooks.glob("*/en/[0-9]*.md"))[:: options.every]
    _, draw = choose_illustrator(options.method)
    illustrate(read_storybook(paths[0]), draw, Counter(), clock=True)  # Loads the parser and the art.
    seconds: Counter[str] = Counter()
    count: Counter[str] = Counter()
    for path in paths:
        story = illustrate(read_storybook(path), draw, seconds, clock=not options.no_writer)
        scenes = [page.scene for page in story.pages]
        count["pages"] += len(scenes)
        count["no figure"] += sum(not scene.figures for scene in scenes)
        count["the same picture as the page before"] += sum(is_same_picture(*two) for two in pairwise(scenes))
        count["the same content, however framed"] += sum(has_same_content(*two) for two in pairwise(scenes))
        for number, scene in enumerate([story.cover, *scenes]):
            for figure in hidden_faces(scene, story.cast):
                count["hidden"] += 1
                print(f"{path.name}, picture {number}: the face of {figure.label} is hidden")

    pages = count.pop("pages")
    print(f"{len(paths)} books, {pages} pages; faces covered or off the page: {count.pop('hidden', 0)}")
    for what, number in count.items():
        print(f"pages with {what}: {number} ({number / pages:.2%})")
    print("ms a page:", ", ".join(f"{step} {total / pages * 1000:.1f}" for step, total in seconds.items()))
    if not options.no_writer:
        writing = seconds_to_write_a_page(options.writer)
        ratio = (seconds["stage"] + seconds["draw"]) / pages / writing
        print(f"the writer takes {writing:.2f} s for a page of {WORDS_ON_A_PAGE} words")
        print(f"staging and drawing take {ratio:.4f} of that")
        print(f"with reading as well, {seconds.total() / pages / writing:.4f}")


if __name__ == "__main__":
    main()
