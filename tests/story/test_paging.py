from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talewright.files import limits
from talewright.story.paging import cut_into_pages, split_sentences

SENTENCES = [
    ['"Stop!" said Mia.', "Ben stopped."],
    ['"Stop!" Mia shouted.', '"Why?" Mr. Okoye asked.'],
    ['"Stop!"', "Ben ran away."],
    ['"Stop!"', 'Ben said, "No."'],
    ["“Wait. Come back!” cried the hen.", "‘I can’t. I won’t!’ said the fox.", "He left."],
    ["'Go away. Now!' said Tom.", "The girls' kite flew.", "It's gone."],
    ["« Arrête ! » dit Zoë.", "Léo rit."],
    ["„Halt!“, rief Mia.", "»Warum?«, fragte Ben."],
    ["Mr. Fox met Dr. J. K. Rao on Mt. Kenya.", "They paid 3.50 for tea."],
    ["It was I.", "Nobody else came."],
    ["She waited... and waited...", "Nothing came."],
    ["He woke at 6 a.m. every day.", "He was tired."],
    ["The door (it was red.) opened.", "What?!", "Oh."],
    ['A 6" nail fell.', 'Mia said, "Ouch."', "She sat down."],
    ['"An unclosed quote.', "The story goes on."],
    ["민준은 연을 날렸다.", "바람이 불었다."],
    ["मीना घर गई।", "वह खुश थी।"],
]


@pytest.mark.parametrize("sentences", SENTENCES, ids=lambda sentences: sentences[0])
def test_sentences_are_split_where_a_reader_would(sentences: list[str]) -> None:
    assert split_sentences(" ".join(sentences)) == sentences


def test_chinese_and_japanese_need_no_spaces() -> None:
    sentences = ["小猫饿了。", "「まって！」と猫が言った。", "它去哪儿？", "回家！"]
    assert split_sentences("".join(sentences)) == sentences


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not() -> None:
    assert split_sentences("The Storm\n\nRain fell\non the roof.\n") == [
        "The Storm",
        "Rain fell\non the roof.",
    ]


def test_a_page_turns_at_a_shift_of_time() -> None:
    first = "Mia had a kite. It was red. Mia loved the kite. Ben loved it too."
    second = "One day the wind blew. The kite flew off."
    assert cut_into_pages(f"{first} {second}", 2) == [first, second]


def test_a_page_turns_at_the_end_of_a_paragraph() -> None:
    first, second = "Mia ran. Ben ran.", "Tom sat. Ana sat. Leo sat. Zoe sat."
    assert cut_into_pages(f"{first}\n\n{second}", 2) == [first, second]


def test_a_reply_stays_with_its_question() -> None:
    pages = cut_into_pages(
        'Mia saw Ben. "Where is it?" she asked.\n\n"Up there," said Ben. Mia looked up.', 2
    )
    assert any("Where is it?" in page and "Up there" in page for page in pages)


def test_a_long_speech_is_cut_only_when_it_must_be() -> None:
    speech = '"' + "I have walked a long way to be here. " * 8 + 'Let me in," said the fox.'
    text = f"A fox came by. {speech} The hen said no."
    assert any(speech in page for page in cut_into_pages(text, 2))
    assert len(cut_into_pages(text, 6)) == 6


def test_like_sentences_give_like_pages() -> None:
    assert cut_into_pages("Mia ran home. " * 600, 50) == [("Mia ran home. " * 12).strip()] * 50


@pytest.mark.parametrize(("text", "count"), [("One. Two.", 3), ("", 1), ("One.", 0)])
def test_too_few_sentences_are_refused(text: str, count: int) -> None:
    with pytest.raises(ValueError, match="cannot fill"):
        cut_into_pages(text, count)


def test_paragraphs_of_a_page_each_become_the_pages() -> None:
    pages = ["Mia had a kite. It was red.", "It flew.", "The string broke. Mia cried. Ben came to help."]
    assert cut_into_pages("\n\n".join(pages), None) == pages


@pytest.mark.parametrize(
    ("words", "fewest", "most"), [(100, 4, 8), (600, 12, 16), (100_000, 150, limits.PAGES)]
)
def test_the_natural_number_of_pages_suits_the_length(words: int, fewest: int, most: int) -> None:
    assert fewest <= len(cut_into_pages("Mia ran all the way. " * (words // 5), None)) <= most


PIECES = st.sampled_from(
    ["Mia", "said", "Mr.", "One day", ". ", "! ", "。", '"', "“", "”", "'", " ", "\n", "\n\n"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=150).map("".join), st.integers(1, 60))
def test_pages_hold_every_character_in_order(text: str, count: int) -> None:
    sentences = split_sentences(text)
    ink = "".join(text.split())
    assert "".join("".join(sentences).split()) == ink
    assert "".join("".join(cut_into_pages(text, None)).split()) == ink
    if count <= len(sentences):
        pages = cut_into_pages(text, count)
        assert len(pages) == count
        assert all(page.strip() and page in text for page in pages)
        assert "".join("".join(pages).split()) == ink


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=10), st.data())
def test_pages_are_as_even_as_whole_sentences_allow(lengths: list[int], data: st.DataObject) -> None:
    count = data.draw(st.integers(1, len(lengths)))
    sentences = ["Mia" + " ran" * (length - 1) + "." for length in lengths]
    pages = cut_into_pages(" ".join(sentences), count)
    assert [f"Mia{rest}".strip() for page in pages for rest in page.split("Mia")[1:]] == sentences
    assert all(page.startswith("Mia") for page in pages)
    assert sum(len(page.split()) ** 2 for page in pages) == min(
        sum(sum(lengths[start:end]) ** 2 for start, end in pairwise([0, *cuts, len(lengths)]))
        for cuts in combinations(range(1, len(lengths)), count - 1)
    )
