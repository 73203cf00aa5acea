"""The forms that one person's name takes: with titles, in part, by initial and as a pet name."""

import re
from dataclasses import dataclass

from talewright.reading import cues
from talewright.reading.syntax import nouns
from talewright.reading.vocabulary import is_common_word, usual_pronoun

_SPELT_OUT = {"st": "saint", "dr": "doctor", "prof": "professor", "capt": "captain", "col": "colonel"}
_SPELT_OUT |= {"rev": "reverend", "mme": "madame", "mlle": "mademoiselle"}
# One person may go by a plain title and by any of those beside it.
_ALSO_TITLED = {
    "mr": {"uncle", "captain", "colonel", "major", "judge", "squire", "reverend", "farmer", "monsieur"},
    "mrs": {"aunt", "widow", "madam", "madame", "dame", "mother"},
    "miss": {"aunt", "mademoiselle"},
    "lord": {"earl", "duke", "count", "baron"},
    "lady": {"princess", "duchess", "countess", "baroness"},
}
# Pet names that are not simply a name's start or end.
_PET_NAMES = """
    john:jack,johnny james:jim,jimmy,jamie thomas:tom,tommy william:bill,billy,willie robert:bob,bobby
    richard:dick,rick edward:ned,ted,teddy henry:harry,hal charles:charlie,charley joseph:joe,joey
    francis:frank michael:mike,mick nicholas:nick david:dave,davy anthony:tony stephen:steve jacob:jake
    elizabeth:lizzy,lizzie,liz,betty,betsy,bess eliza:lizzy,lizzie margaret:meg,maggie,peggy,madge
    catherine:kate,kitty,cathy katherine:kate,katie,kitty mary:molly,polly sarah:sally anne:nancy,annie
    ann:nancy,annie eleanor:nell,nelly ellen:nell,nelly frances:fanny susan:sue,susie rebecca:becky
    caroline:carrie dorothy:dolly,dot harriet:hattie martha:patty,mattie jane:jenny josephine:jo
"""
_PETS = {full: pets.split(",") for full, pets in (entry.split(":") for entry in _PET_NAMES.split())}


@dataclass(frozen=True)
class Name:
    """A name in its parts: "Mr. Sherlock Holmes" has the title "mr" and two words."""

    titles: frozenset[str]
    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Name":
        plain = re.sub(r"-\s*", "-", text.casefold().replace(".", " "))
        words = [_SPELT_OUT.get(word, word) for word in plain.split() if word != "the"]
        titles = []
        while len(words) > 1 and (words[0] in cues.TITLES or words[0] in cues.NICKNAME_ADJECTIVES):
            titles.append(words.pop(0))
        if not all(map(is_common_word, words)):  # "Old Daniel" is Daniel, but "Little Bear" is not any bear.
            titles = [title for title in titles if title not in cues.NICKNAME_ADJECTIVES]
        return cls(frozenset(cues.KIN.get(title, title) for title in titles), tuple(words))

    @property
    def pronoun(self) -> str | None:
        """The pronoun that its title or its noun demands."""
        last = [word for word in self.words[-1:] if len(self.words) == 1 or word in cues.KIN]
        words = (*sorted(self.titles), *last)
        return next(filter(None, map(nouns.pronoun_of, words)), None)

    @property
    def likely_pronoun(self) -> str | None:
        return usual_pronoun(self.words[0].title()) if self.words else None

    def shortens(self, fuller: "Name") -> bool:
        if len(self.words) == 1 and cues.KIN.get(self.words[0], self.words[0]) in fuller.titles:
            return not self.titles  # "Mama" for "Mama Bear".
        if not self._is_part_of(fuller):
            return False
        if _go_together(self.titles, fuller.titles) or _go_together(fuller.titles, self.titles):
            return True
        if not self.titles or self.titles <= fuller.titles:
            return True
        if fuller.titles or len(fuller.words) == 1:
            return False
        if self.titles & {"mrs", "madame", "lady"}:  # Mrs. Reed is not Eliza Reed, but Lady Eliza is.
            return self.words[0] == fuller.words[0] and fuller.likely_pronoun == "she"
        return self.pronoun is None or fuller.likely_pronoun in (None, self.pronoun)

    def is_pet_name_for(self, fuller: "Name") -> bool:
        """True for "Dan" and "Daniel O'Rourke", "Georgy" and "Georgiana", or "Jack Reed" and "John Reed"."""
        if not fuller.words or not set(self.words[1:]) <= set(fuller.words[1:]):
            return False
        pet, full = self.words[0], fuller.words[0]
        if pet in _PETS.get(full, ()):
            return True
        stem = re.sub(r"(?<=\w\w)(\w)\1?(?:y|ie)$", r"\1", pet)
        is_clipped = len(stem) > 2 and pet != full and (full.startswith(stem) or full.endswith(pet))
        is_noun = nouns.names_a_kind(pet) or nouns.names_a_kind(full)
        agrees = stem != pet or len({self.likely_pronoun, fuller.likely_pronoun} - {None}) < 2
        return is_clipped and agrees and not is_noun

    def _is_part_of(self, fuller: "Name") -> bool:
        initials = {word[0] for word in fuller.words[:-1]} if len(self.words) > 1 else set()
        return set(self.words) <= {*fuller.words, *initials}


def _go_together(titles: frozenset[str], others: frozenset[str]) -> bool:
    return any(not _ALSO_TITLED.get(title, set()).isdisjoint(others) for title in titles)
