"""CPU time to draw a page as SVG, beside the time that resvg takes to show that page.

python benchmarks/rendering.py
"""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import resvg_py

from talewright.drawing.art import all_art
from talewright.drawing.backgrounds.places import BACKDROPS
from talewright.drawing.render import render_scene
from talewright.story import Background, Character, Figure, Scene

CAST = [Character(id="mia", name="Mia", kind="girl")]


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments, **options)
    return (time.process_time() - start) * 1000, result


def scene(place: str, scale: float) -> Scene:
    return Scene(
        background=Background(art=f"builtin:{place}", time="evening", weather="rain"),
        figures=(
            Figure(id="girl", cast="mia", x=270, y=368, scale=scale),
            Figure(id="dog", art="builtin:dog", x=440, y=366, scale=scale, expression="happy"),
            Figure(id="kite", art="builtin:kite", x=500, y=150, scale=scale, colour="blue"),
        ),
    )


def main() -> None:
    print(f"loading the art: {timed(all_art)[0]:.0f} ms")
    # Every page has a new place and scale, so none is drawn from a cache.
    scenes = [scene(place, 1 + step / 100) for step, place in enumerate(BACKDROPS)]
    for label, colouring in (("colour", False), ("line art", True)):
        times, pages = zip(*(timed(render_scene, s, CAST, colouring=colouring) for s in scenes), strict=True)
        shown = [timed(resvg_py.svg_to_bytes, svg_string=page, skip_system_fonts=True)[0] for page in pages]
        print(
            f"{label}: median {median(times):.1f} ms (slowest {max(times):.0f} ms), "
            f"{median(times) / median(shown):.2f} of resvg's time, {median(map(len, pages)) / 1000:.0f} kB"
        )


if __name__ == "__main__":
    main()
