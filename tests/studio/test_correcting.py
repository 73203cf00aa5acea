"""The editor, in Chromium."""

import io
import zipfile

import numpy as np
import pypdfium2 as pdfium
import pytest
from editing.kite import PAGES, kite_book
from playwright.sync_api import expect
from publishing.pdf_pages import page_texts, pixels_without_words, without_spaces
from studio.gestures import (
    barriers,
    button,
    download,
    drag,
    drop,
    figure,
    handle,
    opened_book,
    press,
    saved,
    turn_to,
    words,
)
from vision.sketches import encode, random_photo

from talewright.files.books import Book
from talewright.publishing import publish

NEW_WORDS = "Mia found a drum in the kitchen."


def picture_with(text, pdf):
    number = next(
        at for at, each in enumerate(page_texts(pdf)) if without_spaces(text) in without_spaces(each)
    )
    return pixels_without_words(pdfium.PdfDocument(pdf)[number])


def test_a_book_is_made_corrected_and_printed(visit, studio):
    page = visit(locale="en-US")
    press(page, "Paste your own story")
    page.get_by_label("Your story").fill("# Mia and Her Kite\n\n" + "\n\n---\n\n".join(PAGES))
    press(page, "Make the pictures")
    key = opened_book(page)
    turn_to(page, 3)
    words(page).fill(NEW_WORDS)
    expect(handle(page, "drum")).to_be_visible()
    saved(page)
    staged = studio.story(key)
    unit = page.locator(".stage").bounding_box()["width"] / 700

    drag(page, handle(page, "Mia"), -100 * unit, -20 * unit)
    moved = studio.story(key)
    old, new = figure(staged, 2, "Mia"), figure(moved, 2, "Mia")
    assert (new.x - old.x, new.y - old.y) == pytest.approx((-100, -20), abs=2)
    drag(page, handle(page, "Mia"), 200, 0)
    press(page, "Undo")
    assert studio.story(key) == moved

    box = handle(page, "Mia").bounding_box()
    page.reload()
    expect(words(page)).to_have_value(NEW_WORDS)
    assert handle(page, "Mia").bounding_box() == pytest.approx(box, abs=1)
    pdf = download(page, "PDF")
    assert without_spaces(PAGES[2]) not in without_spaces("".join(page_texts(pdf)))
    printed = picture_with(NEW_WORDS, pdf)
    for story, is_same in ((moved, True), (staged, False)):
        wanted = picture_with(NEW_WORDS, publish([Book(story)], "pdf", paper="letter"))
        assert np.array_equal(printed, wanted) == is_same
    assert 2 * len(page_texts(download(page, "Booklet"))) >= len(page_texts(pdf))
    epub = zipfile.ZipFile(io.BytesIO(download(page, "EPUB")))
    assert any(NEW_WORDS.encode() in epub.read(name) for name in epub.namelist())


def test_figures_places_and_the_cast_are_changed_with_the_tools(visit, studio):
    page = visit(f"book={(key := studio.add())}&page=p4")
    before = figure(studio.story(key), 3, "Tom")
    handle(page, "Tom").click()
    page.get_by_label("Pose").select_option("dance")
    saved(page)
    page.get_by_label("Expression").select_option("surprised")
    press(page, "Flip")
    drag(page, handle(page, "Tom").locator(".corner"), 25, -25)
    tom = figure(studio.story(key), 3, "Tom")
    assert (tom.pose, tom.expression, tom.flip) == ("dance", "surprised", not before.flip)
    assert tom.scale > before.scale
    assert barriers(page) == []

    page.get_by_role("tab", name="Add").click()
    page.get_by_label("Search the art").fill("owls")
    expect(page.get_by_role("group", name="Art").get_by_role("button").first).to_have_text("owl")
    assert barriers(page) == []
    button(page.get_by_role("group", name="Art"), "owl").click()
    press(page, "Send back")
    assert studio.story(key).pages[3].scene.figures[-1].label != "owl"
    drop(page.locator(".stage"), "Rex.JPG", encode(random_photo(1, (480, 360))[0]))
    expect(handle(page, "drawing")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("In this picture").select_option(label="ball")
    press(page, "Delete")

    page.get_by_role("tab", name="Place").click()
    press(page, "Castle")
    assert barriers(page) == []
    page.get_by_role("tab", name="Cast").click()
    press(page.get_by_role("tabpanel", name="Cast"), "Mia")
    page.get_by_label("Hair colour").select_option("red")
    page.get_by_role("textbox", name="Name").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada and Her Kite")
    assert barriers(page) == []

    story = studio.story(key)
    assert {"owl", "drawing", "ball"} & {each.label for each in story.pages[3].scene.figures} == {
        "owl",
        "drawing",
    }
    assert (studio.shelf / key / "assets" / figure(story, 3, "drawing").art.removeprefix("asset:")).exists()
    assert (story.pages[3].scene.background.art, story.cast[0].look["hair_colour"]) == (
        "builtin:castle",
        "red",
    )
    assert [each.text for each in story.pages] == [text.replace("Mia", "Ada") for text in PAGES]


def test_a_name_that_is_being_typed_outlasts_the_saving_of_a_look(visit, studio):
    page, held = visit(f"book={(key := studio.add())}&page=p1"), []
    page.route("**/api/edit*", lambda route: held.append(route), times=1)
    page.get_by_role("tab", name="Cast").click()
    with page.expect_request("**/api/edit*"):
        page.get_by_label("Hair colour").select_option("red")
    name = page.get_by_role("textbox", name="Name")
    name.fill("Ad")
    held[0].continue_()
    saved(page)
    page.keyboard.type("a\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada and Her Kite")
    assert studio.story(key).cast[0].look["hair_colour"] == "red"


def test_pages_are_added_reordered_and_removed_and_all_is_undone(visit, studio):
    page = visit(f"book={(key := studio.add())}")
    press(page, "Add a page")
    expect(words(page)).to_be_focused()
    page.keyboard.type("A crab came by.")
    press(page, "Move later")
    pages = page.get_by_role("navigation", name="Pages").get_by_role("listitem")
    pages.nth(1).drag_to(pages.nth(2))
    saved(page)
    turn_to(page, 4)
    press(page, "Remove page")
    edited = studio.story(key)
    assert [each.text for each in edited.pages] == [PAGES[1], PAGES[0], "A crab came by.", *PAGES[3:]]
    for name, wanted in (("Undo", kite_book().story), ("Redo", edited)):
        while button(page, name).is_enabled():
            press(page, name)
        assert studio.story(key) == wanted


def test_the_keyboard_alone_corrects_a_book(visit, studio):
    page = visit(f"book={(key := studio.add())}")

    def tab_to(target):
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    tab_to(button(page, "Page 1"))
    page.keyboard.press("ArrowDown")
    tab_to(handle(page, "Mia"))
    for key_name in ("ArrowLeft", "ArrowLeft", "Shift+ArrowUp", "f", "-"):
        page.keyboard.press(key_name)
    saved(page)
    expect(handle(page, "Mia")).to_be_focused()
    old, new = figure(kite_book().story, 1, "Mia"), figure(studio.story(key), 1, "Mia")
    assert (new.x, new.y, new.scale) == pytest.approx((old.x - 10, old.y - 25, old.scale / 1.1), abs=0.06)
    assert new.flip != old.flip
    page.keyboard.press("Delete")
    expect(handle(page, "Mia")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(handle(page, "Mia")).to_have_count(1)
    tab_to(words(page))
    page.keyboard.press("Control+End")
    page.keyboard.type(" Hooray!")
    tab_to(page.get_by_role("tab", name="Figure"))
    page.keyboard.press("ArrowRight")
    tab_to(button(page, "Add Tom"))
    page.keyboard.press("Enter")
    expect(handle(page, "Tom")).to_be_visible()
    assert studio.story(key).pages[1].text == f"{PAGES[1]} Hooray!"


def test_a_finger_drags_a_figure_on_a_tablet(visit, studio):
    key = studio.add()
    page = visit(
        f"book={key}&page=p3", viewport={"width": 768, "height": 1024}, has_touch=True, is_mobile=True
    )
    box = handle(page, "Mia").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = page.context.new_cdp_session(page)
    for kind, across in (("touchStart", 0), ("touchMove", 30), ("touchMove", 80), ("touchEnd", None)):
        points = [] if across is None else [{"x": x + across, "y": y}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(button(page, "Undo")).to_be_enabled()
    saved(page)
    assert handle(page, "Mia").bounding_box()["x"] == pytest.approx(box["x"] + 80, abs=2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    assert barriers(page) == []


def test_a_finding_stands_beside_its_page_until_it_is_mended(visit, studio):
    page = visit(f"book={studio.add(kite_book((*PAGES[:4], PAGES[1], *PAGES[4:])))}&page=p5")
    notes = page.get_by_role("region", name="Notes on this page").get_by_role("listitem")
    expect(notes).to_contain_text("page 2")
    expect(page.get_by_role("button", name="Page 5")).to_contain_text("1 note")
    assert barriers(page) == []
    words(page).fill("Tom and Mia looked for the kite.")
    expect(notes).to_have_count(0)


def test_two_tabs_get_a_message_and_lose_nothing(visit, studio):
    key = studio.add()
    first, second = visit(f"book={key}"), visit(f"book={key}")
    words(first).fill("Mia had a hat.")
    saved(first)
    words(second).fill("Mia had a drum.")
    message = second.get_by_role("dialog", name="Changed elsewhere")
    expect(message.get_by_role("blockquote")).to_have_text(["Mia had a hat.", "Mia had a drum."])
    for typed in ("Space", "Enter", "Escape"):
        second.keyboard.press(typed)
    expect(message).to_be_visible()
    assert studio.story(key).pages[0].text == "Mia had a hat."
    assert barriers(second) == []
    press(second, "Make my change too")
    saved(second)
    assert studio.story(key).pages[0].text == "Mia had a drum."
    press(second, "Undo")
    expect(words(second)).to_have_value("Mia had a hat.")


def test_words_for_a_page_that_another_tab_removed_bring_it_back(visit, studio):
    page = visit(f"book={(key := studio.add())}&page=p2")
    studio.edit(key, {"do": "remove-page", "page": "p2"})
    words(page).fill("Mia had a drum.")
    press(page, "Make my change too")
    saved(page)
    expect(words(page)).to_have_value("Mia had a drum.")
    assert [each.text for each in studio.story(key).pages] == [PAGES[0], "Mia had a drum.", *PAGES[2:]]


def test_words_typed_over_an_old_version_are_not_saved_unasked(visit, studio):
    page, held = visit(f"book={(key := studio.add())}"), []
    page.route("**/api/edit?*", lambda route: held.append(route), times=1)
    words(page).fill("Mia had a hat.")
    turn_to(page, 2)
    expect(words(page)).to_have_value(PAGES[1])
    words(page).fill("Mia had a drum.")
    studio.edit(key, {"do": "words", "page": "p2", "text": "Mia had a bell."})
    held[0].continue_()  # Its answer brings the newer version, while the drum is still unsaved.
    message = page.get_by_role("dialog", name="Changed elsewhere")
    expect(message.get_by_role("blockquote")).to_have_text(["Mia had a bell.", "Mia had a drum."])
    press(page, "Drop my change")
    expect(words(page)).to_have_value("Mia had a bell.")
    assert [each.text for each in studio.story(key).pages[:2]] == ["Mia had a hat.", "Mia had a bell."]


def test_the_key_leaves_the_address_bar_and_the_place_stays(visit, studio):
    page = visit(f"book={(key := studio.add())}&page=p2")
    assert page.url == f"{studio.url}/#book={key}&page=p2"
    assert page.evaluate("document.cookie") == ""
