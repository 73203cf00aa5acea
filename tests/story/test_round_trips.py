"""Whole stories, written as plain JSON by a program that knows nothing of our records."""

import json

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from saving import save_book

from talewright.files.books import Book, load_book
from talewright.story.records import Record

ASSET = "Zoë's 민준.svg"
TEXT = st.text(max_size=8)
NAME = st.text(min_size=1, max_size=8)
NUMBER = st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
OBJECT = st.dictionaries(TEXT, JSON, max_size=2)
# A later release may choose a key that means something to Python or to pydantic.
AWKWARD_KEYS = ["keys", "items", "self", "replace", "shows", "model_config", "_private", "__class__", ""]
UNKNOWN = st.dictionaries(st.sampled_from(AWKWARD_KEYS) | TEXT.map("x-{}".format), JSON, max_size=2)
ART = st.sampled_from(["doll", "builtin:kite", f"asset:{ASSET}"])


def record(optional=None, **fields):
    """`optional` holds the keys that are saved only when they are set."""
    return st.builds(
        lambda known, more: known | more, st.fixed_dictionaries(fields, optional=optional), UNKNOWN
    )


def some(records, fewest=0):
    return st.lists(records, min_size=fewest, max_size=2, unique_by=lambda each: each["id"])


def maybe(values):
    return st.none() | values


TEXTS = st.lists(TEXT, max_size=2)
CHARACTER = record(
    id=NAME, name=NAME, aliases=TEXTS, kind=maybe(TEXT), pronouns=maybe(TEXT), art=ART, look=OBJECT
)
EVENT = record(
    **dict.fromkeys(["subject", "object", "preposition", "modifier"], maybe(TEXT)),
    verb=TEXT,
    negated=st.booleans(),
    mode=st.sampled_from(["happens", "wished", "said"]),
)
BACKGROUND = record(
    {"pinned": st.just(True), "whole": st.just(True), "caption": NAME},
    art=ART,
    time=TEXT,
    weather=TEXT,
    zoom=st.floats(1, 2),
    pan=st.floats(-1, 1),
)


def stories_of(cast):
    figure = record(
        **dict.fromkeys(["pose", "expression", "colour"], maybe(TEXT)),
        id=NAME,
        cast=st.sampled_from([*(each["id"] for each in cast), None]),
        art=ART,
        label=TEXT,
        x=NUMBER,
        y=NUMBER,
        scale=st.floats(0, 9, exclude_min=True),
        flip=st.booleans(),
        held_by=maybe(NAME),
        pinned=st.booleans(),
    )
    scene = record(
        {"left_out": st.lists(TEXT, min_size=1, max_size=2)}, background=BACKGROUND, figures=some(figure)
    )
    events = st.lists(EVENT, max_size=2)
    return record(
        **dict.fromkeys(["premise", "author", "dedication"], maybe(TEXT)),
        format=st.just(1),
        title=TEXT,
        age=maybe(st.integers()),
        language=TEXT,
        credits=TEXTS,
        cast=st.just(cast),
        cover=scene,
        pages=some(record(id=NAME, plan=maybe(TEXT), text=TEXT, alt=TEXT, events=events, scene=scene), 1),
        made_with=OBJECT,
    )


def remade(value):
    """Make every record anew, as edits do."""
    if isinstance(value, Record):
        return value.replace(**{name: remade(getattr(value, name)) for name in type(value).model_fields})
    return tuple(map(remade, value)) if isinstance(value, tuple) else value


# Shrinking so large an example takes minutes.
@settings(derandomize=True, deadline=None, max_examples=40, phases=[Phase.generate])
@given(some(CHARACTER).flatmap(stories_of), st.booleans())
def test_any_story_is_saved_as_it_was_read(tmp_path_factory, data, as_ascii):
    theirs, ours = tmp_path_factory.mktemp("theirs"), tmp_path_factory.mktemp("ours")
    (theirs / "story.json").write_text(json.dumps(data, ensure_ascii=as_ascii), encoding="utf-8")
    (theirs / "assets").mkdir()
    (theirs / "assets" / ASSET).write_bytes(b"<svg/>")

    book = load_book(theirs)
    save_book(Book(remade(book.story), book.assets), ours)

    assert json.loads((ours / "story.json").read_bytes()) == data
    assert load_book(ours) == book
