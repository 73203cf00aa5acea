"""Books from photos, in Chromium."""

import io

from PIL import Image
from playwright.sync_api import expect
from studio.gestures import barriers, button, drop, opened_book, press, saved, words
from toy_images import FLOWER, OFFICER, TEMPLE

from talewright.files.albums import read_page_photo


def arts(*files):
    return [f"asset:{read_page_photo(file).name}" for file in files]


def choose(page, name, *files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def test_photos_are_put_in_order_and_given_ones_own_words(visit, studio, tmp_path):
    page = visit()
    (tmp_path / "cut.jpg").write_bytes(TEMPLE.read_bytes()[:9000])
    choose(page, "Start from photos", OFFICER, tmp_path / "cut.jpg", FLOWER, TEMPLE)
    expect(page.get_by_role("dialog")).to_contain_text("3 photos, one for each page.")
    expect(page.get_by_role("dialog").get_by_role("alert").first).to_contain_text("cut.jpg is damaged")
    assert barriers(page) == []
    press(page, "Move flower.jpg earlier")
    page.get_by_label("Your own words").fill("We saw a flower. We saw a tower.")
    press(page, "Make the book")
    expect(page.get_by_role("dialog")).to_contain_text("more photos (3) than sentences (2)")
    press(page, "Leave out grace_hopper.jpg")
    press(page, "Make the book")
    key = opened_book(page)
    assert [each.scene.background.art for each in studio.story(key).pages] == arts(FLOWER, TEMPLE)

    words(page).fill("We saw a dog.")
    saved(page)
    page.get_by_role("tab", name="Place").click()
    choose(page, "Use a photo", OFFICER)
    expect(button(page, "Use a photo").locator("..")).not_to_have_attribute("aria-busy", "true")
    saved(page)
    first = studio.story(key).pages[0]
    assert (first.text, [first.scene.background.art], first.scene.figures) == (
        "We saw a dog.",
        arts(OFFICER),
        (),
    )


def test_a_dropped_photo_gets_a_story(visit, studio, small_gguf):
    page, small = visit(), io.BytesIO()
    Image.open(FLOWER).reduce(2).save(small, "jpeg")
    # A beat stands for the caption: the models that look at photos are slow, and have tests of their own.
    more = {"quick": True, "beats": ["An orange flower."]}
    page.route("**/api/tell*", lambda route: route.continue_(post_data=route.request.post_data_json | more))
    drop(page.locator(".shelf"), "IMG_1.JPG", small.getvalue())
    press(page, "Make the book")
    expect(words(page)).to_be_visible(timeout=300_000)
    [only] = studio.story(opened_book(page)).pages
    assert "flower" in only.alt
    assert only.text.startswith("One day, we ")
    assert page.locator(".stage .picture image").count() == 2
