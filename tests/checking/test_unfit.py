import pytest

from talewright.checking.unfit import find_unfit


@pytest.mark.parametrize(
    "text",
    [
        "Lily gave the baby some medicine.",
        "He swallowed all of Mom's pills.",
        "While Dad was asleep, Sam lit a match.",
        "She was not scared, so she played with the matches.",
        "Tom grabbed a sharp knife and cut the cake.",
        "She found a clean needle and some gauze, and removed the splinter herself.",
        "They ate the wild mushrooms.",
        "Mia got into the stranger's car.",
        "He ran into the busy road after his ball.",
        "So she jumped off the roof with her umbrella.",
        "Ben hid inside the old fridge.",
        "He put a plastic bag over his head.",
        "She stuck a fork into the socket.",
        "The wolf killed the lamb.",
        "The pirate drank his rum.",
        '"You are stupid," said Max.',
        "Oh shit.",
        "Mia could not wait and drank the bleach.",
        "Tom didn't listen and played with matches.",
    ],
)
def test_unfit(text):
    assert find_unfit(text)


@pytest.mark.parametrize(
    "text",
    [
        "Mom gave the baby some medicine.",
        "Dad lit the fire, and they got warm.",
        '"Never play with matches," said Gran.',
        "She did not go with the stranger.",
        "They played a football match in the class at Sussex.",
        "He took the red socks, because they were a match.",
        "The wind died down, and they played tug-of-war with a water gun.",
        "She jumped off the swing and ran down the road.",
        "The skilled cook had grapes and a scrap of bread.",
    ],
)
def test_fit(text):
    assert find_unfit(text) == []


def test_a_premise_allows_its_own_sad_subject_but_no_dangerous_act():
    assert find_unfit("Her dog was dead.", user_text="A girl whose dog died") == []
    assert find_unfit("Her dog was dead.", user_text="A girl and her dog") == ["death"]
    assert find_unfit("Sam played with matches.", user_text="Sam plays with matches") == ["fire"]
