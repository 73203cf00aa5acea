import pytest
from editing.kite import kite_book

from talewright import StoryWarning
from talewright.editing.characters import ChangeCharacter
from talewright.editing.substitution import Substituter
from talewright.story import Character

MIA = Character(id="mia", name="Mia", kind="girl", pronouns="she")
MUM = Character(id="mum", name="Mum", kind="mother", pronouns="she")


def recast(text, name, pronouns, who=MIA):
    return Substituter([text], [who, MUM], who).substitute(who.replace(name=name, pronouns=pronouns))[0]


# Each row is for Mia (she), Amir (he) and Sam (they).
LINES = [
    "Mia is a girl. She is five. | Amir is a boy. He is five. | Sam is a child. They are five.",
    "Mia has a dog. She loves her dog, and it loves her."
    " | Amir has a dog. He loves his dog, and it loves him."
    " | Sam has a dog. They love their dog, and it loves them.",
    "Mia did it herself. The prize was hers. | Amir did it himself. The prize was his."
    " | Sam did it themselves. The prize was theirs.",
    "Mia wakes. She washes, dresses and goes out. | Amir wakes. He washes, dresses and goes out."
    " | Sam wakes. They wash, dress and go out.",
    "Mia sighs. She doesn’t know, but she always tries. | Amir sighs. He doesn’t know, but he always tries."
    " | Sam sighs. They don’t know, but they always try.",
    "Mia grins. She’s happy. She's found it. | Amir grins. He’s happy. He's found it."
    " | Sam grins. They’re happy. They've found it.",
    "Where is Mia? Is she hiding? She was here. | Where is Amir? Is he hiding? He was here."
    " | Where is Sam? Are they hiding? They were here.",
    "Mia can swim. She can run and jump. She likes to sing."
    " | Amir can swim. He can run and jump. He likes to sing."
    " | Sam can swim. They can run and jump. They like to sing.",
    "Mia ran. She wore all the winter costumes too. | Amir ran. He wore all the winter costumes too."
    " | Sam ran. They wore all the winter costumes too.",
    "Mia smiles. “I won,” she says. | Amir smiles. “I won,” he says. | Sam smiles. “I won,” they say.",
    "Mia is tired. She was running and is now sleepy. | Amir is tired. He was running and is now sleepy."
    " | Sam is tired. They were running and are now sleepy.",
]


@pytest.mark.parametrize("line", LINES)
def test_pronouns_and_verbs_change_every_way(line):
    versions = dict(zip([("Mia", "she"), ("Amir", "he"), ("Sam", "they")], line.split(" | "), strict=True))
    for (name, pronouns), text in versions.items():
        if "a child" in text:  # Nothing says that a child is a girl.
            continue
        who = MIA.replace(name=name, pronouns=pronouns, kind={"she": "girl", "he": "boy"}.get(pronouns))
        assert {new: recast(text, *new, who) for new in versions} == versions


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Mum put on her hat. She called Mia.", "Mum put on her hat. She called Amir."),
        ("Mia and her mum went out.", "Amir and his mum went out."),
        (
            "Mia fell. The wind gave her a push and blew her over.",
            "Amir fell. The wind gave him a push and blew him over.",
        ),
        (
            "“MIA!” called Mum. “Good girl.” Mia's hat was in Miami.",
            "“AMIR!” called Mum. “Good boy.” Amir's hat was in Miami.",
        ),
        (
            "There was a brave girl named Mia. She met a girl.",
            "There was a brave boy named Amir. He met a girl.",
        ),
        ("Princess Mia waved. Mum hugged her daughter.", "Prince Amir waved. Mum hugged her son."),
        ("Mia fell. Hare was glad. She laughed at Mia.", "Amir fell. Hare was glad. She laughed at Amir."),
        ("Mia went with her extremely large tomato.", "Amir went with his extremely large tomato."),
        ("Mia saw Mum. “She is late,” said Mia.", "Amir saw Mum. “She is late,” said Amir."),
    ],
)
def test_only_the_heros_words_change(before, after):
    assert recast(before, "Amir", "he") == after


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("Will", "Will you come? Will ran, for he will win.", "Will you come? Zoë ran, for she will win."),
        ("James", "James' hat fell. “Hi, 'James' is me.”", "Zoë's hat fell. “Hi, 'Zoë' is me.”"),
        ("the boy", "A boy had a drum. The little boy hit it.", "A girl named Zoë had a drum. Zoë hit it."),
        ("the boy", "The boy was the king of the hill.", "Zoë was the queen of the hill."),
    ],
)
def test_awkward_names(name, before, after):
    assert recast(before, "Zoë", "she", Character(id="x", name=name, kind="boy", pronouns="he")) == after


@pytest.mark.parametrize("name", [r"\1 \g<0>", "<b>&amp;", "민준", "Mia-Rose", "She"])
def test_a_new_name_is_put_in_as_it_is_typed(name):
    assert recast("Mia ran. She fell.", name, "he") == f"{name} ran. He fell."


def test_one_change_shows_everywhere_and_moves_nobody():
    book = kite_book()
    change = ChangeCharacter(character="mia", name="Amir", pronouns="he", look={"hair": "spiky"})
    story = change.apply(book)
    assert story.title == "Amir and His Kite"
    assert story.pages[0].text == "Amir was a little boy who lived by the beach. He had a red kite."
    assert story.pages[3].text == "His brother Tom came. He had a ball."
    assert (story.cast[0].kind, story.cast[0].look["hair"]) == ("boy", "spiky")
    assert "Mia" not in story.model_dump_json()
    places = [[(f.x, f.y) for page in each.pages for f in page.scene.figures] for each in (story, book.story)]
    assert places[0] == places[1]


def test_a_pronoun_that_could_mean_two_is_pointed_out():
    book = kite_book(("Mia had a hat. She wore it.", "Mia met Lucy. She smiled."))
    with pytest.warns(StoryWarning, match="Read page 2 with care"):
        ChangeCharacter(character="mia", pronouns="he").apply(book)
