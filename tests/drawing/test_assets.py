import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
import typst
from drawing.rasters import pixels
from PIL import Image
from playwright.sync_api import sync_playwright
from programs import program

from talewright.drawing.render import render_scene, sprite_of
from talewright.errors import StoryError
from talewright.story import Background, Figure, Scene

MAGENTA = (255, 0, 255)
HERO = Figure(id="f", art="asset:hero", x=350, y=370)


def raster(kind: str, size: tuple[int, int] = (60, 100), **options: object) -> bytes:
    file = io.BytesIO()
    Image.new("RGB", size, MAGENTA).save(file, kind, **options)
    return file.getvalue()


def vector(body: str) -> bytes:
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'<svg {spaces} viewBox="0 0 60 100">{body}</svg>'.encode()


PLAIN = vector('<rect width="60" height="100" fill="#f0f"/>')
PICTURES = {
    "png": raster("PNG"),
    "jpeg": raster("JPEG"),
    "webp": raster("WEBP"),
    "svg": PLAIN,
    "svg after a byte-order mark": b"\xef\xbb\xbf" + PLAIN,
    "cut-out": vector(
        '<clipPath id="a"><rect width="60" height="100"/></clipPath><image clip-path="url(#a)" width="60" '
        f'height="100" xlink:href="data:image/png;base64,{base64.b64encode(raster("PNG")).decode()}"/>'
    ),
}


def with_hero(content: bytes, *, colouring: bool = False) -> str:
    return render_scene(Scene(figures=(HERO,)), [], {"hero": content}, colouring=colouring)


def in_typst(svg: str) -> np.ndarray:
    source = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), width: 700pt)"
    png = typst.compile(source, format="png", ppi=72, sys_inputs={"svg": svg}, ignore_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def magenta(drawn: np.ndarray) -> np.ndarray:
    return np.abs(drawn[..., :3] - MAGENTA).max(axis=2) < 12


@pytest.mark.parametrize("kind", PICTURES)
@pytest.mark.parametrize("show", [pixels, in_typst])
def test_a_picture_stands_as_tall_as_a_child(kind: str, show) -> None:
    rows, columns = np.nonzero(magenta(show(with_hero(PICTURES[kind]))))
    np.testing.assert_allclose(
        (columns.min(), rows.min(), columns.max(), rows.max()), (299, 200, 401, 370), atol=2
    )


def test_chromium_shows_every_kind_as_resvg_does() -> None:
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path).new_page(
            viewport={"width": 700, "height": 400}
        )
        for kind, content in PICTURES.items():
            svg = with_hero(content)
            page.set_content(f'<body style="margin: 0; overflow: hidden">{svg}')
            shown = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
            # Only the smoothing of edges differs.
            assert np.abs(shown - pixels(svg)[..., :3]).mean() < 1.5, kind


@pytest.mark.parametrize("kind", PICTURES)
def test_a_picture_covers_the_scene_as_its_background(kind: str) -> None:
    scene = Scene(background=Background(art="asset:view", zoom=1.3, pan=1))
    assert magenta(pixels(render_scene(scene, [], {"view": PICTURES[kind]}))).mean() > 0.99


@pytest.mark.parametrize("kind", ["jpeg", "cut-out"])
def test_a_picture_becomes_an_outline_on_a_colouring_page(kind: str) -> None:
    content = (
        vector('<ellipse cx="30" cy="50" rx="29" ry="49" fill="#f0f"/>') if kind != "jpeg" else PICTURES[kind]
    )
    drawn = pixels(with_hero(content, colouring=True))[..., :3]
    assert np.ptp(drawn, axis=2).max() < 12
    assert drawn[260:310, 330:370].min() == 255
    assert drawn[280:290, 296:305].min() < 110


def test_a_photo_is_traced_without_its_grain_but_with_its_lines() -> None:
    grass = np.random.default_rng(0).normal(150, 22, (400, 700)).clip(0, 255).astype(np.uint8)
    grass[:, 349:352], file = 0, io.BytesIO()
    Image.fromarray(grass).save(file, "PNG")
    scene = Scene(background=Background(art="asset:lawn", whole=True))
    is_ink = pixels(render_scene(scene, [], {"lawn": file.getvalue()}, colouring=True))[20:-20, :, 0] < 128
    assert is_ink[:, 350].all()
    assert is_ink[:, 20:330].mean() < 0.01


def test_a_photo_is_turned_upright_and_loses_its_exif() -> None:
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "12 Acacia Road"
    photo = raster("JPEG", (100, 60), exif=exif)
    box = sprite_of(HERO, [], {"hero": photo}).box
    assert box.width / box.height == pytest.approx(0.6)
    assert b"Acacia" not in base64.b64decode(re.search(r'base64,([^"]+)', with_hero(photo))[1])


@pytest.mark.parametrize("colouring", [False, True])
def test_an_svg_brings_no_script_and_no_other_file_into_the_scene(tmp_path: Path, colouring: bool) -> None:
    (tmp_path / "private.png").write_bytes(raster("PNG"))
    hostile_svg = vector(
        f'<script>alert(1)</script><image width="60" height="100" xlink:href="{tmp_path}/private.png"/>'
    )
    svg = with_hero(hostile_svg, colouring=colouring)
    assert "<script" not in svg
    np.testing.assert_array_equal(in_typst(svg), in_typst(with_hero(vector(""), colouring=colouring)))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"a letter",
        PICTURES["png"][:60],
        PLAIN[:-4],
        b"<html/>",
        PLAIN.replace(b"60 100", b"0 0"),
        raster("GIF"),
    ],
)
def test_a_damaged_picture_is_named(content: bytes) -> None:
    with pytest.raises(StoryError, match=r"hero\W+is (damaged|not a picture)"):
        with_hero(content)


def test_a_missing_picture_lists_those_that_the_book_has() -> None:
    with pytest.raises(StoryError, match=r'"hero".*rex\.svg'):
        render_scene(Scene(figures=(HERO,)), [], {"rex.svg": PLAIN})


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (1, 3000)])
def test_a_picture_of_any_shape_can_be_traced(size: tuple[int, int]) -> None:
    assert "<image" in with_hero(raster("PNG", size), colouring=True)
