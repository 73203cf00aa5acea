from talewright.checking.sequence import find_repeated_pages

SONG = (
    "I am the lion and I can eat you all, with hair or without hair, in the morning or late at night, "
    "by the river or under the old thorn tree."
)
FIRST, BETWEEN = "Lion woke up hungry.", "Hare hid in the grass."


def pages_found(*pages):
    return [each.page for each in find_repeated_pages(pages)]


def test_a_page_that_comes_back_with_a_word_changed_is_a_repeat():
    assert pages_found(FIRST, SONG, BETWEEN, SONG.replace("old", "tall")) == [4]


def test_a_page_that_says_again_repeats_on_purpose():
    assert pages_found(FIRST, f"He sang: {SONG}", BETWEEN, f"Again he sang: {SONG}") == []


def test_pages_of_a_pattern_are_no_repeats():
    verse = SONG.replace("in the morning or late at night, by the river", "when you run or sit, on the hill")
    assert pages_found(FIRST, SONG, verse, SONG.replace("old", "tall")) == []
