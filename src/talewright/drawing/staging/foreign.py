"""What can be trusted in the reading of a text that is not English: who is named, and on which pages."""

import re
from collections import Counter

from talewright.reading.records import CastMember, Mention, Reading, Sentence
from talewright.story import Character, Story

_SOMEONE = CastMember(id="child", name="the child", kind="child", named=False)
# In German every noun looks like a name, so only the most frequent few are believed.
_MOST_NAMES = 2


def names_only(story: Story, reading: Reading) -> Reading:
    """Return a reading of the given cast, or else of the names that recur, or else of one child."""
    words = Counter(re.findall(r"\w+", " ".join(page.text for page in story.pages)))
    recurring = [member for member in reading.cast if member.named and words[member.name] > 1]
    cast = (
        [CastMember(**each.model_dump(include=set(Character.model_fields))) for each in story.cast]
        or [CastMember(id=member.id, name=member.name) for member in recurring[:_MOST_NAMES]]
        or [_SOMEONE]
    )
    sentences = []
    for number, page in enumerate(story.pages):
        named = [
            member for member in cast if any(name in page.text for name in (member.name, *member.aliases))
        ]
        mentions = tuple(
            Mention(character=member.id, start=0, end=0, form="name") for member in named or cast[:3]
        )
        sentences.append(Sentence(text=page.text, page=number, mentions=mentions))
    return Reading(cast=tuple(cast), sentences=tuple(sentences))
