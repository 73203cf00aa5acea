"""Dropping the moral from a draft."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talewright.writing.cleanup import strip_moral

PAGES = (
    "Once there was a shy crab named Sal. She wanted to swim, but she was afraid of the waves.",
    'Sal ran to the water, but a wave splashed her. "It is too big!" she cried.',
    "Then Sal took a deep breath. She put one claw in the waves, and then another.",
    'The waves only tickled. Sal swam all the way to the rock. "I did it!" she said. She was happy.',
)
STORY = "\n\n".join(PAGES)


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("Sal learned that waves are fun. And that is a good feeling.", ""),
        ("She realized that sometimes you must be brave.", ""),
        ("And that, my dear little friend, is the end of our story.", ""),
        ("Sal was a good crab. She knew that she was special.", ""),
        ("From that day on, Sal swam. And she never gave up.", " From that day on, Sal swam."),
        ("Sal learned to dive.", " Sal learned to dive."),
        (
            'Sal learned that Bo was near. "Come in!" she said.',
            ' Sal learned that Bo was near. "Come in!" she said.',
        ),
    ],
)
def test_a_moral_goes_and_the_story_stays(ending, kept):
    assert strip_moral(f"{STORY} {ending}") == STORY + kept


@given(
    st.lists(st.sampled_from([*PAGES, "Sal learned that it was fun.", "Sal was a good crab."]), min_size=1)
)
def test_only_the_end_of_a_story_is_ever_dropped(parts):
    story = " ".join(parts)
    kept = strip_moral(story)
    assert story.startswith(kept)
    assert kept.count('"') == story.count('"')
    assert len(kept) > len(story) / 3
