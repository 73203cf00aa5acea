import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talewright.reading.difficulty import count_syllables
from talewright.story import Character
from talewright.writing.cast import NamePlaceholders, fix_pronouns
from talewright.writing.cleanup import clean_reply, drop_repeats, flesch_kincaid_grade, simplify
from talewright.writing.words import keyword_recall

# As a dictionary divides them.
DIVIDED = """
cat waves jumped smiled the loved eyes friends whale tongue lit-tle ta-ble want-ed box-es hap-py li-on qui-et
play-ing did-n't care-ful lone-ly some-thing bub-bles smil-ing i-de-a beau-ti-ful el-e-phant hap-pi-er
"""


@pytest.mark.parametrize("divided", DIVIDED.split())
def test_syllables(divided):
    assert count_syllables(divided.replace("-", "")) == divided.count("-") + 1


def test_grade_matches_the_formula_worked_out():
    # 9 words, 2 sentences, 11 syllables.
    assert flesch_kincaid_grade("The little cat sat down. It was so happy.") == pytest.approx(
        0.39 * 4.5 + 11.8 * 11 / 9 - 15.59
    )


@pytest.mark.parametrize(
    ("hard", "easy"),
    [
        ("Tom ran to the door, but it was shut tight.", "Tom ran to the door. But it was shut tight."),
        ("Tom ran to the door, and he gave it a push.", "Tom ran to the door. He gave it a push."),
        ("Tom ran to the door but he could not get in.", "Tom ran to the door. But he could not get in."),
        ("Tom ran to the door, and Mia waved at him.", "Tom ran to the door. Mia waved at him."),
        ("Tom ran to the door, and the dog barked at him.", "Tom ran to the door. The dog barked at him."),
        ("Tom ran to the door and then he sat down.", "Tom ran to the door. Then he sat down."),
        ("Tom ran to the door; it was shut tight.", "Tom ran to the door. It was shut tight."),
        ("The big cat, the dog, and the mouse played all day.", None),
        ("Tom had nothing but a ball to play with.", None),
        ("It was an enormous, beautiful tree.", "It was a huge, pretty tree."),
        ("Eventually, he slept.", "At last, he slept."),
        ("He saw a cat, a dog, and the old grey mouse.", None),
        ("It was the most beautiful tree.", None),
        ("When the rain came down, but not before that, he ran.", None),
        ('"I like the big red kite, but it is not mine," he said.', None),
        ("He continued to dig.", None),
    ],
)
def test_simplify_keeps_the_sense(hard, easy):
    assert simplify(hard, max_grade=-5) == (easy or hard)


def test_simplify_leaves_easy_text_and_the_premises_words():
    text = "Tom ran to the door, but it was shut tight."
    assert simplify(text, max_grade=3) == text
    assert (
        simplify("An enormous turnip grew.", max_grade=-5, keep="the enormous turnip")
        == "An enormous turnip grew."
    )


@pytest.mark.parametrize(
    "reply",
    [
        'Sure, here:\n\n**Title: Bo**\n\nBo ran. "Wait!" said Al.\n\nThe End.\n\nNice?',
        '# Bo\nPage 1: Bo *ran*. "Wait!" said Al. The moral is to be kind.',
        'Bo ran. "Wait!" said Al. Then Bo said, "I will not. I am',
        '1. Bo ran. "Wait!" said Al.\n(A dog)\nSo, if you run, think of Bo.',
    ],
)
def test_clean_reply_leaves_only_the_story(reply):
    assert clean_reply(reply) in (
        'Bo ran. "Wait!" said Al.',
        'Bo ran. "Wait!" said Al. Then Bo said, "I will not."',
    )


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["Bo", " ran", ".", "!", '"', "\n", "\n\n", " ", "*", ",", "The End", "1."])
    ).map("".join)
)
def test_clean_reply_ends_on_a_whole_sentence_with_its_quotes_closed(reply):
    for paragraph in filter(None, clean_reply(reply).split("\n\n")):
        assert paragraph.rstrip('"')[-1] in ".!"
        assert paragraph.count('"') % 2 == 0


def test_repeats_and_second_introductions_go():
    story = (
        "Once there was a crab named Sal. Sal hid under a big rock. A wave came.\n\n"
        "Sal hid under a big rock. Once upon a time there was a crab. "
        "Then a shy crab named Sal met a fish named Fin."
    )
    assert drop_repeats(story) == (
        "Once there was a crab named Sal. Sal hid under a big rock. A wave came.\n\n"
        "Then Sal met a fish named Fin."
    )


def test_a_premise_is_kept_in_other_forms_of_its_words():
    assert keyword_recall("Mia loses her red kite", "Mia lost the kite. It was red.") == 1
    assert keyword_recall("sharing toys", "They shared a toy.") == 1
    assert keyword_recall("Two sisters argue", "A girl met a monkey.") == 0


@pytest.mark.parametrize(
    ("pronouns", "text", "right"),
    [
        (
            "they",
            "Kit ran. She lost her hat. It hid from her.",
            "Kit ran. Kit lost Kit's hat. It hid from Kit.",
        ),
        ("she", "Kit ran. He hurt himself.", "Kit ran. Kit hurt herself."),
        ("she", "Kit ran. She sang.", None),
        ("they", "Kit met a boy. He sang.", None),
        ("they", "Kit met an owl. She sang.", None),
        ("they", "Kit met Jo. She sang.", None),
        ("they", 'Kit said, "Where is he?"', None),
        ("they", "Kit met a boy. Kit lost her hat.", "Kit met a boy. Kit lost Kit's hat."),
    ],
)
def test_a_wrong_pronoun_gives_way_to_the_name(pronouns, text, right):
    kit = Character(id="kit", name="Kit", kind="child", pronouns=pronouns)
    assert fix_pronouns(text, [kit]) == (right or text)


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["Zoë", "Nguyễn", "민준", "<script>", "$x$", "\\1", "mia", "Mr. O'Neil"])
    | st.text(min_size=1)
)
def test_any_name_reaches_the_model_plain_and_comes_back_as_typed(name):
    placeholders = NamePlaceholders.choose([Character(id="a", name=name)], "")
    placeholder = placeholders.substitute(name)
    assert placeholder.isascii()
    assert placeholder[0].isupper()
    assert placeholders.restore(f"({placeholder})") == f"({name})"


def test_names_that_differ_only_in_accents_stay_apart():
    cast = [Character(id=name, name=name) for name in ("Zoë", "Zoe", "Rose", "Min-jun")]
    placeholders = NamePlaceholders.choose(cast, "Tomás")
    text = "Zoë, Zoe and Tomás gave Rose a rose."
    assert placeholders.restore(placeholders.substitute(text)) == text
    assert placeholders.restore("Min-Jun") == "Min-jun"
