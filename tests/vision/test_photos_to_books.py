"""`see`, `ask`, and books whose pictures are photos."""

import base64
import io
import json
import re
import shutil
import zipfile

import numpy as np
import pillow_heif
import pypdf
import pytest
import resvg_py
from commands import SMALL_WRITER, refusal, run
from PIL import Image, ImageOps
from scripted import Scripted
from toy_images import FLOWER, OFFICER, TEMPLE, save
from typer.testing import CliRunner

import talewright
from talewright import StoryError, StoryWarning
from talewright.book.photos import caption_photos
from talewright.cli import app
from talewright.drawing.render import render_scene
from talewright.editing.pages import AddPage, Redraw, SetWords
from talewright.editing.scenes import AddFigure, SetBackground
from talewright.files.albums import photo_files, read_page_photo
from talewright.files.books import Book, load_book
from talewright.papers.swin.config import DEFAULT_SWIN
from talewright.story import Character
from talewright.vision.vlm import DEFAULT_VLM
from talewright.writing.brief import Brief
from talewright.writing.methods import write_story
from talewright.writing.rewriting import rewrite_page

PLACE = b"Nether Wallop"
DRAFT = "Mia saw a flower. Mia saw a temple by the lake. Then Mia met a sailor with a red ball."


def from_a_phone(picture, file, **options):
    """Lying on its side, with a note of which way is up and of where it was taken."""
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, PLACE.decode()
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 7.0, 40.0), 27: PLACE})
    return save(picture.rotate(90, expand=True), file, exif=exif.tobytes(), xmp=PLACE, **options)


def cut_off(file):
    file.write_bytes(TEMPLE.read_bytes()[:9000])
    return file


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """One photo, as cameras and programs save it."""
    folder, photo = tmp_path_factory.mktemp("forms"), Image.open(OFFICER).resize((256, 300))
    pillow_heif.register_heif_opener()
    clear = photo.convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, 20, 20))
    from_a_phone(photo, folder / "sideways.jpg"), from_a_phone(photo, folder / "phone.heic")
    save(photo.convert("L"), folder / "grey.jpg"), save(photo.convert("CMYK"), folder / "cmyk.jpg")
    save(Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257), folder / "deep.png")
    save(clear, folder / "clear.png"), save(photo, folder / "plain.webp")
    return folder


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    home = tmp_path_factory.mktemp("album")
    for name, file in (
        ("Nether Wallop 1", FLOWER),
        ("Nether Wallop 2", TEMPLE),
        ("Nether Wallop 10", OFFICER),
    ):
        from_a_phone(Image.open(file), home / "photos" / f"{name}.jpg")
    (home / "draft.txt").write_text(DRAFT, encoding="utf-8")
    talewright.illustrate(home / "draft.txt", home / "book", pictures=home / "photos")
    return home


def test_every_form_of_a_photo_is_seen_alike_and_bad_files_are_named(forms, tmp_path):
    (tmp_path / "notes.jpg").write_text("Not a picture", encoding="utf-8")
    bad = [cut_off(tmp_path / "cut.jpg"), tmp_path / "notes.jpg", tmp_path / "lost.jpg"]
    result = run("see", bad[0], forms, *bad[1:], "--method", "swin", "--json")
    results = json.loads(result.stdout)
    assert [each["file"] for each in results] == [str(file) for file in sorted(forms.iterdir())]
    assert {each["objects"][0]["label"] for each in results} == {"military uniform"}
    assert set(results[0]) == {"file", "caption", "objects"}
    assert set(results[0]["objects"][0]) == {"label", "score", "box"}
    assert [file.name in line for file, line in zip(bad, result.stderr.splitlines(), strict=True)] == [
        True
    ] * 3
    assert "cut.jpg is damaged" in refusal(run("see", bad[0]))


def test_every_form_is_printed_upright_and_on_white(forms):
    wanted = np.asarray(Image.open(OFFICER).resize((256, 300)).convert("L"), float)
    for file in forms.iterdir():
        printed = Image.open(io.BytesIO(read_page_photo(file).content))
        assert np.abs(np.asarray(printed.convert("L")) - wanted).mean() < 6, file.name
    assert min(Image.open(io.BytesIO(read_page_photo(forms / "clear.png").content)).getpixel((5, 5))) > 250


def test_the_default_model_answers_and_says_what_it_saw():
    answer = talewright.ask(FLOWER, "What colour is the <image> flower?")
    assert "orange" in answer.answer.lower()
    assert re.search("flower|dahlia", answer.evidence[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", FLOWER, " ? "], "question is empty"),
        (["ask", FLOWER, "Why? " * 500], "the limit is 2,000"),
        (["ask", __file__, "Who?"], "is not a picture"),
        (["see", FLOWER, "--teach", "Rex"], "needs a name and a photo"),
        (["see", FLOWER, "--teach", "Rex=lost.jpg"], "Cannot read lost.jpg"),
        (["see", FLOWER, "--method", "clip"], 'no method "clip"'),
        (["tell", "-o", "x", "--pictures", FLOWER, TEMPLE, "--pages", 3], "there are 2"),
        (["tell", "-o", "x", "--pictures", FLOWER, "--method", "plan"], "Leave out --method"),
        (["tell", "A day", "-o", "x", "--pictures", *[FLOWER] * 201], "limit is 200 pages"),
        (["tell", "-o", "x", "--pictures", "lost.jpg", "My day/lost 2.jpg", "lost/"], "Cannot read My day"),
        (["ask", FLOWER.parent, "Who?"], "story.json"),
        (["tell", "-o", "x"], "premise is empty"),
        (["see", FLOWER], 'pip install "talewright[models]"'),
        (["tell", "-o", "x", "--pictures", FLOWER], 'pip install "talewright[models]"'),
    ],
)
def test_mistakes_are_refused_before_any_model_is_loaded(arguments, message):
    assert message in refusal(run(*arguments, before="sys.modules.update(torch=None)"))


def test_a_taught_name_is_known_in_a_new_photo_and_not_in_another(tmp_path):
    def views(file):
        photo = Image.open(file)
        parts = [ImageOps.crop(photo, 40), ImageOps.mirror(photo), ImageOps.crop(photo.rotate(12), 60)]
        return [save(each, tmp_path / f"{file.stem}{at}.jpg") for at, each in enumerate(parts)]

    (*blooms, bloom), (*towers, tower) = views(FLOWER), views(TEMPLE)
    taught = {"Zoë's dahlia": blooms, "Tower": towers}
    results = talewright.see([bloom, tower, OFFICER], teach=taught, method="swin")
    assert [each.objects[0].label for each in results] == [*taught, "military uniform"]
    alone = talewright.see([tower, bloom], teach={"Tower": towers[0]}, method="swin")
    assert [each.objects[0].label == "Tower" for each in alone] == [True, False]


def test_tell_makes_a_page_of_each_photo_that_it_can_read(tmp_path):
    photos = [FLOWER, cut_off(tmp_path / "cut.jpg"), TEMPLE]
    models = ["--writer", SMALL_WRITER, "--captioner", "swin", "--quick", "--seed", 1]
    arguments = ["tell", "--pictures", *photos, "Our day out", "-o", tmp_path / "book", *models]
    with pytest.warns(StoryWarning, match="cut.jpg is damaged"):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    book = load_book(tmp_path / "book")
    first, last = book.story.pages
    assert book.story.premise == "Our day out"
    assert re.search("daisy|vase", first.alt)
    assert re.search("palace|monastery|stupa|lakeside", last.alt)
    assert first.text.startswith("One day, we ")
    for page, file in zip(book.story.pages, (FLOWER, TEMPLE), strict=True):
        assert book.assets[page.scene.background.art.removeprefix("asset:")] == read_page_photo(file).content
        assert page.scene.figures == ()


def test_a_captioner_may_be_a_model_on_the_hub():
    [caption] = caption_photos([read_page_photo(FLOWER)], DEFAULT_VLM)
    assert re.fullmatch(r"[^.]*(flower|dahlia)[^.]*\.", caption)


def test_each_page_is_the_try_that_tells_of_its_photo_and_follows_the_last():
    engine = Scripted(
        [" ate lunch. It was good.", " saw a zebra. It ate grass. This photo is nice.", " stabbed a zebra."],
        [" went on and on.", " fed the goats. They were happy."],
    )
    brief = Brief("the zoo", pages=2, cast=(Character(id="mia", name="Mia", kind="girl", pronouns="she"),))
    told = write_story(engine, brief, "photos", title="Zoo", captions=["A zebra on grass.", "Two goats"])
    assert told.pages == (
        "One day, Mia saw a zebra. It ate grass.",
        "At last, Mia fed the goats. They were happy.",
    )
    assert told.pages[0] in engine.requests[-1].prefill
    assert "Two goats" in engine.requests[-1].prefill


def test_own_words_are_paired_with_photos_in_the_order_of_their_numbers(album):
    book = load_book(album / "book")
    assert [page.text for page in book.story.pages] == re.findall(r"\S[^.]*\.", DRAFT)
    sizes = [
        Image.open(io.BytesIO(book.assets[page.scene.background.art.removeprefix("asset:")])).size
        for page in book.story.pages
    ]
    assert sizes == [Image.open(file).size for file in (FLOWER, TEMPLE, OFFICER)]
    assert book.story.cover == book.story.pages[0].scene
    assert photo_files(album / "photos" / "*.jpg") == photo_files(album / "photos")


def test_no_location_reaches_any_file_of_the_book(album):
    assert all(PLACE in file.read_bytes() for file in (album / "photos").iterdir())
    contents = [file.read_bytes() for file in (album / "book").rglob("*") if file.is_file()]
    with zipfile.ZipFile(album / "book/book.epub") as epub:
        contents += [epub.read(name) for name in epub.namelist()]
    contents += [
        image.data for page in pypdf.PdfReader(album / "book/book.pdf").pages for image in page.images
    ]
    for content in contents:  # The list grows with what is embedded, however deeply.
        contents += map(base64.b64decode, re.findall(rb"base64,([\w+/=]+)", content))
    photos = [content for content in contents if content.startswith(b"\xff\xd8")]
    assert len(photos) >= 9
    assert not any(Image.open(io.BytesIO(content)).getexif() for content in photos)
    assert not any(PLACE in content for content in contents)


@pytest.mark.parametrize("size", [(300, 400), (700, 400), (1500, 300)])
def test_no_edge_of_a_photo_is_cropped(size, tmp_path):
    photo = ImageOps.expand(Image.new("RGB", (size[0] - 20, size[1] - 20), "blue"), 10, "red")
    (tmp_path / "draft.txt").write_text("A door.", encoding="utf-8")
    talewright.illustrate(tmp_path / "draft.txt", tmp_path / "book", pictures=save(photo, tmp_path / "a.png"))
    book = load_book(tmp_path / "book")
    png = resvg_py.svg_to_bytes(svg_string=render_scene(book.story.cover, (), book.assets), width=700)
    red = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGB")).astype(int) @ [1, -1, -1] > 150
    for line in (red[200], red[:, 350]):
        assert np.diff(line.astype(int), prepend=0).clip(0).sum() == 2


def test_a_bad_photo_does_not_shift_the_others_and_the_plain_install_will_do(tmp_path):
    draft = tmp_path / "draft.txt"
    draft.write_text("".join(f"Page {n}: Mia ran to the park.\n\n" for n in (1, 2, 3, 4)), encoding="utf-8")
    photos = [FLOWER, cut_off(tmp_path / "cut.tif"), TEMPLE]
    result = run(
        "illustrate",
        "--pictures",
        *photos,
        draft,
        "-o",
        tmp_path / "book",
        before="sys.modules.update(torch=None)",
    )
    assert "cut.tif is damaged" in result.stderr
    assert "end at page 3 of 4" in result.stderr
    scenes = [page.scene for page in talewright.load(tmp_path / "book").pages]
    assert [(each.background.whole, bool(each.figures)) for each in scenes] == [
        (True, False),
        (False, True),
    ] * 2
    with pytest.raises(StoryError, match=r"more photos \(5\) than pages \(4\)"):
        talewright.illustrate(draft, pictures=[FLOWER] * 5)


def test_edits_keep_a_photo_and_add_to_it_only_what_is_placed_by_hand(album):
    book = load_book(album / "book")
    photo = book.story.pages[0].scene.background

    def after(*changes):
        edited = book
        for change in changes:
            edited = Book(change.apply(edited), book.assets)
        return edited.story.pages

    words, ball = (
        SetWords(page="p1", text="Mia met a dog at the beach."),
        AddFigure(page="p1", art="builtin:owl"),
    )
    assert after(words)[0].scene == book.story.pages[0].scene
    assert [each.art for each in after(ball, words)[0].scene.figures] == ["builtin:owl"]
    assert after(ball, Redraw(page="p1", seed=1, afresh=True))[0].scene == book.story.pages[0].scene
    assert not after(AddPage(at=1))[1].scene.background.whole
    drawn = [SetBackground(page="p1", art="builtin:beach"), words]
    assert after(*drawn)[0].scene.figures
    assert after(*drawn, SetBackground(page="p1", art=photo.art))[0].scene == book.story.pages[0].scene
    with pytest.raises(StoryError, match="is a photo"):
        talewright.redo(album / "book", 1, picture=True)
    for method in ("rules", "aesop"):
        again = talewright.illustrate(album / "book", method=method, seed=3)
        assert [page.scene for page in again.pages] == [page.scene for page in book.story.pages]


def test_a_folder_names_what_is_not_a_picture(tmp_path):
    save(Image.open(FLOWER), tmp_path / "day/a.jpg")
    for name in ("clip.mov", ".DS_Store", "Thumbs.db"):
        (tmp_path / "day" / name).write_bytes(b"\0" * 20)
    (tmp_path / "draft.txt").write_text("A flower grew. It was orange.", encoding="utf-8")
    with pytest.warns(StoryWarning) as notes:
        story = talewright.illustrate(tmp_path / "draft.txt", pictures=tmp_path / "day")
    assert ["clip.mov is not a picture" in str(each.message) for each in notes] == [True]
    assert len(story.pages) == 1


@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n"])
def test_a_paragraph_or_a_line_for_each_photo_is_its_page_whatever_its_length(gap, tmp_path):
    pages = [
        "Mia saw a dog. It ran to her. It licked her hand. She laughed.",
        "Look!",
        "Then they went home.",
    ]
    (tmp_path / "draft.txt").write_bytes(gap.join(pages).encode())
    story = talewright.illustrate(tmp_path / "draft.txt", pictures=[FLOWER, TEMPLE, OFFICER])
    assert [page.text for page in story.pages] == pages
    with pytest.warns(StoryWarning, match="shared out by length"):
        talewright.illustrate(tmp_path / "draft.txt", pictures=[FLOWER, TEMPLE])


def test_a_photo_that_is_replaced_leaves_the_books_folder(album, tmp_path):
    book = shutil.copytree(album / "book", tmp_path / "book")
    (book / "assets/photo-of-gran.jpg").write_bytes(b"the user's own")
    talewright.illustrate(album / "draft.txt", book, pictures=[FLOWER] * 3, force=True)
    assert {file.name for file in (book / "assets").iterdir()} == {
        read_page_photo(FLOWER).name,
        "photo-of-gran.jpg",
    }


def test_a_page_that_is_written_again_keeps_to_its_photo():
    engine = Scripted(["We went to the bird house.", "We patted a small puppy."])
    best, _ = rewrite_page(engine, Brief("Our day"), ["We went to see him."], 0, "", "A small puppy.")
    assert best == "We patted a small puppy."


@pytest.mark.parametrize("captioner", ["swin", DEFAULT_SWIN])
def test_swins_labels_can_stand_for_captions(captioner):
    assert caption_photos([read_page_photo(OFFICER)], captioner) == ["A military uniform."]
