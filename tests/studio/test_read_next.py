"""The shelf's "Read next", in Chromium."""

from playwright.sync_api import expect
from studio.gestures import barriers, opened_book, press

from talewright.files.books import Book
from talewright.story import Page, Story


def test_liking_a_book_shows_the_next_with_its_reason(visit, studio):
    for title in ("Quokka <b>One</b>", "Quokka Two"):
        text = "Zephyrine dug a burrow. Zephyrine slept in it. Zephyrine snored."
        key = studio.add(Book(Story(title=title, pages=(Page(id="p1", text=text),))))
    page = visit()
    shown = page.get_by_role("region", name="Read next")
    expect(shown).to_contain_text("Press Liked")
    press(page, "Liked Quokka <b>One</b>")
    expect(shown.get_by_role("listitem").first).to_contain_text(
        "You liked Quokka <b>One</b>, which is also about Zephyrine."
    )
    assert barriers(page) == []
    shown.get_by_role("link", name="Quokka Two").click()
    # The editor adds the page to the address as it opens, so the bare address may never be seen.
    assert opened_book(page) == key
    page.go_back()
    expect(shown).to_contain_text("Quokka Two")
    press(page, "Liked Quokka <b>One</b>")
    expect(shown).to_contain_text("Press Liked")
    assert studio.http.post("/api/read-next", json={"liked": ["../elsewhere"]}).status_code == 400
