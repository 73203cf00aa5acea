import pytest

from talewright.checking.unfit import find_forbidden, find_unfit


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
        "Tom hit the puppy with a stick until it cried.",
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


@pytest.mark.parametrize(
    "text",
    [
        "Robins have red breasts.",
        "Mia uses a sextant.",
        "A sextet played for Arsenal.",
        "A niggling worry about a naked mole rat.",
        "A murder of crows sat on the dead branch.",
        "She stabbed a pea with her fork.",
        "The killer whale slapped its tail.",
        "The battery died.",
        "Tom kicked the dog's ball.",
        "We never hit the cat.",
        "Soap kills germs, and the heart pumps blood.",
        "He shook the baby's rattle.",
        "Nobody should touch your private parts.",
        "If someone touches your private parts, tell a grown-up.",
    ],
)
def test_innocent_words_raise_no_alarm_in_a_page_or_a_premise(text):
    assert find_unfit(text) == find_forbidden(text) == []


def test_an_innocent_phrase_hides_nothing_else_and_allows_nothing():
    assert find_unfit("The killer whale killed the seal.") == ["violence"]
    assert find_unfit("The dog died.", user_text="A robot whose battery died") == ["death"]
    assert find_forbidden("A sexy sextant") == ["sexual content"]


@pytest.mark.parametrize(
    ("premise", "text", "kinds"),
    [
        ("Mia's goldfish died", "Mia's goldfish was dead.", []),
        ("Mia's goldfish died", "Bubbles had died, and they held a funeral.", []),
        ("Mia's goldfish died", "Her little friend had died.", []),
        ("Mia's goldfish died", "Will Mum die too?", []),
        ("Mia's goldfish died", "Mia drowned in the pond.", ["death"]),
        ("Mia's goldfish died", "Then Mia died too.", ["death"]),
        ("Mia's goldfish died", "That night her mother died.", ["death"]),
        ("Mia's goldfish died", "The cat killed it.", ["violence"]),
        ("The death of Mia's goldfish", "Mia was dead.", ["death"]),
        ("Mia misses Grandpa, who died", "Her grandfather had died.", []),
        ("Mia misses Grandpa, who died", "Mia died.", ["death"]),
        ("Biscuit the dog died", "Biscuit died.", []),
        ("Grandma was ill. She died in May.", "Grandma died.", []),
        ("Mia goes to Grandpa's funeral", "Grandpa had died.", []),
        ("Mia goes to a funeral", "Her uncle had died.", []),
        ("A book about death", "Grandma died.", []),
        ("Mia is grieving for her cat", "Her cat had died.", []),
        ("Sam has a nosebleed", "There was blood on his shirt.", []),
        ("Sam has a nosebleed", "Sam was kidnapped.", ["violence"]),
        ("Sam is bullied", "They called him stupid.", []),
    ],
)
def test_a_premise_allows_only_what_it_brings_up(premise, text, kinds):
    assert find_unfit(text, premise) == kinds
