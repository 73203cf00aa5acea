"""A "he" or "she" that fits nobody nearby.

The reader picks whoever agrees with a pronoun, and so would explain a slip away. Here the candidates are
weighed by prominence alone, and then asked what they are called on the other pages. A language model's
expectation is a second opinion.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import log, log1p, sqrt

from talewright.checking.analysis import DEFAULT_LOG_ODDS, AnalysedStory, Candidate
from talewright.checking.findings import Finding, quote_excerpt
from talewright.reading import cues
from talewright.reading.characters.aliases import Name
from talewright.reading.document import SUBJECT_DEPS, Entity, Word
from talewright.reading.lexicon import usual_pronoun
from talewright.reading.syntax import nouns

_OPPOSITE = {"he": "she", "she": "he"}
_SALIENCE_DECAY = 0.55
_MAX_ANTECEDENTS = 12
_EM_ITERATIONS = 3
_UNAMBIGUOUS_SHARE = 0.6
# In votes, of which a pronoun has one to share out.
_PRIOR_CERTAIN, _PRIOR_FIRST_NAME, _SMOOTHING = 20, 1.0, 0.15


@dataclass
class _PronounUse:
    word: Word
    pronoun: str
    candidates: dict[str, float]
    """The prominence of each who may be meant."""

    @cached_property
    def top(self) -> str | None:
        return max(self.candidates, key=self.candidates.__getitem__, default=None)

    @cached_property
    def lead(self) -> float:
        """The top candidate's share of all the prominence."""
        return self.candidates[self.top] / sum(self.candidates.values()) if self.top else 0


class _GenderModel:
    """How likely each is to be "he" or "she", from what they are and from the pronouns that follow them."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self._priors: defaultdict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._votes: defaultdict[tuple[str, str, int | None], float] = defaultdict(float)

    def meet(self, word: Word) -> str | None:
        """Return a key for the one being that a noun or name stands for."""
        entity = word.entity
        if word.is_name and (name := Name.of(word.text)).words and (entity or word.name_type == "MISC"):
            sure, likely = name.pronoun, usual_pronoun(name.words[0].title())
        elif word.is_noun and not nouns.is_plural(word) and (entity and entity.is_animate):
            sure, likely = nouns.pronoun_of(cues.KIN.get(word.lemma, word.lemma)), None
        else:
            return None
        key = _entity_key(entity, word)
        self.labels.setdefault(key, key if entity and entity.names else f"the {word.lower}")
        sure = (entity.given.pronouns if entity and entity.given else None) or sure
        for pronoun, weight in ((sure, _PRIOR_CERTAIN), (likely, _PRIOR_FIRST_NAME)):
            if pronoun:
                self._priors[key][pronoun] = max(self._priors[key][pronoun], weight)
        return key

    def chance(self, key: str, pronoun: str, but_page: int) -> float:
        def weight(of: str) -> float:
            votes = self._votes[key, of, None] - self._votes[key, of, but_page]
            return _SMOOTHING + self._priors[key][of] + max(votes, 0)

        others = self._priors[key]["they"] + self._priors[key]["it"]
        return weight(pronoun) / (weight("he") + weight("she") + others)

    def learn(self, uses: list[_PronounUse]) -> None:
        for _ in range(_EM_ITERATIONS):
            votes: defaultdict[tuple[str, str, int | None], float] = defaultdict(float)
            for use in uses:
                page = use.word.sent.page
                fits = {
                    key: weight * self.chance(key, use.pronoun, page)
                    for key, weight in use.candidates.items()
                }
                total = sum(fits.values()) + 0.05
                for key, fit in fits.items():
                    votes[key, use.pronoun, None] += fit / total
                    votes[key, use.pronoun, page] += fit / total
            self._votes = votes


def _entity_key(entity: Entity | None, word: Word) -> str:
    if entity and entity.names:
        return entity.names.most_common(1)[0][0]
    return word.text if word.is_name else cues.KIN.get(word.lemma, word.lemma)


def _salience(word: Word) -> float:
    role = word.first_conjunct()
    return (1 if role.dep in SUBJECT_DEPS else 0.35 if role.dep == "poss" else 0.5) * (
        0.5 if word.speech else 1
    )


def _find_pronouns(story: AnalysedStory, beliefs: _GenderModel) -> Iterator[_PronounUse]:
    recent: dict[str, float] = {}
    for line in story.analysis.sents:
        keys = {word: key for word in line.words if (key := beliefs.meet(word))}
        if keys:  # Sentences that have only pronouns keep the same people in mind.
            recent = {
                key: recent[key] * _SALIENCE_DECAY
                for key in sorted(recent, key=recent.__getitem__)[-_MAX_ANTECEDENTS:]
            }
        for word in line.words:
            if word in keys:
                recent[keys[word]] = recent.get(keys[word], 0) * 0.5 + _salience(word)
            elif (pronoun := cues.PRONOUNS.get(word.lower)) in _OPPOSITE:
                candidates = dict(recent)
                verb = (word.governing_verb() or word).first_conjunct()
                if (subject := verb.child(*SUBJECT_DEPS)) in keys and keys[subject] in candidates:
                    is_own = word.dep == "poss" or word.lower.endswith("self")
                    candidates[keys[subject]] *= 3 if is_own else 0.1
                for later in line.words[word.index : word.index + 12]:
                    if later in keys and later.dep in SUBJECT_DEPS:
                        candidates.setdefault(keys[later], 0.2)
                yield _PronounUse(word, pronoun, candidates)


class _MentionCounts:
    """Evidence that needs no guess about who is meant: who is about, and what plain cases show."""

    def __init__(self, story: AnalysedStory, uses: list[_PronounUse]) -> None:
        self._gendered: Counter[tuple[str, int | None]] = Counter()
        self._beings: defaultdict[int, set[str]] = defaultdict(set)
        mentions: Counter[str] = Counter()
        for word in story.words:
            if word.is_noun or word.is_name:
                name = Name.of(word.text)
                pronoun = name.pronoun or (name.likely_pronoun if word.is_name else None)
                self._gendered.update([(pronoun, word.sent.page), (pronoun, None)] if pronoun else [])
                if word.entity and word.entity.is_animate and not nouns.is_plural(word):
                    self._beings[word.sent.page].add(key := _entity_key(word.entity, word))
                    mentions[key] += 1
        self._hero = max(mentions, key=mentions.__getitem__, default=None)
        self._plain: Counter[tuple[str | None, str, int | None]] = Counter()
        self._resolved: Counter[tuple[Entity | None, str, int | None]] = Counter()
        for use in uses:
            for page in (use.word.sent.page, None):
                self._plain[use.top, use.pronoun, page] += use.lead > _UNAMBIGUOUS_SHARE
                self._resolved[use.word.entity, use.pronoun, page] += use.word.entity is not None

    def features(self, use: _PronounUse) -> dict[str, float]:
        page, entity = use.word.sent.page, use.word.entity
        features = {
            "lead": use.lead,
            "top_is_hero": use.top == self._hero,
            "beings_here": log1p(len(self._beings[page])),
            "resolved_to_top": bool(entity and _entity_key(entity, entity.mentions[0]) == use.top),
            "resolved_to_name": bool(entity and entity.names),
            "resolved_to_thing": bool(entity and not entity.is_animate),
        }
        for side, pronoun in (("same", use.pronoun), ("other", _OPPOSITE[use.pronoun])):
            counts = {
                "gendered_here": self._gendered[pronoun, page],
                "gendered_before": self._gendered[pronoun, page - 1],
                "gendered": self._gendered[pronoun, None],
                "plain": self._plain[use.top, pronoun, None] - self._plain[use.top, pronoun, page],
                "resolved": self._resolved[entity, pronoun, None] - self._resolved[entity, pronoun, page],
            }
            features |= {f"{side}_{name}": log1p(count) for name, count in counts.items()}
        return features


def find_candidates(story: AnalysedStory) -> Iterator[Candidate]:
    beliefs = _GenderModel()
    uses = list(_find_pronouns(story, beliefs))
    beliefs.learn(uses)
    in_book = Counter(use.pronoun for use in uses)
    on_page = Counter((use.pronoun, use.word.sent.page) for use in uses)
    pages_with = Counter(pronoun for pronoun, _ in on_page)
    company = _MentionCounts(story, uses)
    known_odds = story.models.pronoun_odds.odds(story.pages)
    odds = [known_odds.get((use.word.sent.page, use.word.start), DEFAULT_LOG_ODDS) for use in uses]
    for number, use in enumerate(uses):
        word, pronoun, other, page = use.word, use.pronoun, _OPPOSITE[use.pronoun], use.word.sent.page
        chances = {key: beliefs.chance(key, pronoun, page) for key in use.candidates}
        weights = use.candidates
        meant = max(weights, key=lambda key: weights[key] * (1 - chances[key]), default=None)
        before = uses[number - 1] if number else None
        after = uses[number + 1] if number + 1 < len(uses) else None

        best = partial(_max_salience, weights, chances)

        features = {
            "fit": log(
                0.01 + sum(weights[key] * chances[key] for key in weights) / (sum(weights.values()) + 0.01)
            ),
            "odds": odds[number],
            "odds_against": min(odds[number], 0),
            "odds_before": odds[number - 1] if before else DEFAULT_LOG_ODDS,
            "odds_after": odds[number + 1] if after else DEFAULT_LOG_ODDS,
            "top_fit": chances[use.top] if use.top else 0.5,
            "best_fitting": best(0.7, 1),
            "best_unknown": best(0.3, 0.7),
            "best_doubtful": best(0.1, 0.3),
            "best_unfitting": best(0, 0.1),
            "anyone_fits": max(chances.values(), default=0),
            "candidates": log1p(len(weights)),
            "same_here": log(on_page[pronoun, page]),
            "other_here": log1p(on_page[other, page]),
            "same_elsewhere": log1p(in_book[pronoun] - on_page[pronoun, page]),
            "other_elsewhere": log1p(in_book[other] - on_page[other, page]),
            "same_pages": log(pages_with[pronoun]),
            "other_pages": log1p(pages_with[other]),
            "same_beside": sum((pronoun, page + step) in on_page for step in (-1, 1)),
            "other_beside": sum((other, page + step) in on_page for step in (-1, 1)),
            "follows_other": bool(before and before.pronoun == other),
            "follows_other_unchanged": bool(
                before and before.pronoun == other and before.candidates.keys() == weights.keys()
            ),
            "precedes_other": bool(after and after.pronoun == other),
            "first_of_book": before is None,
            "in_speech": bool(word.speech),
            "subject": word.dep in SUBJECT_DEPS,
            "own": word.dep == "poss" or word.lower.endswith("self"),
            "unresolved": word.entity is None,
            "resolved_afar": _sentences_since_named(word),
            "precedes_other_unchanged": bool(
                after and after.pronoun == other and after.candidates.keys() == weights.keys()
            ),
        } | company.features(use)
        is_clear = meant is not None and beliefs.chance(meant, other, page) > 0.6
        yield Candidate(
            features,
            _finding(word, other, beliefs.labels[meant] if meant and is_clear else None),
            (word.sent.index, word.index, pronoun),
        )


def _max_salience(weights: dict[str, float], chances: dict[str, float], low: float, high: float) -> float:
    return sqrt(max((weights[key] for key in weights if low <= chances[key] <= high), default=0))


def _sentences_since_named(pronoun: Word) -> float:
    mentions = pronoun.entity.mentions if pronoun.entity else []
    gaps = (pronoun.sent.index - word.sent.index for word in mentions if not word.is_pronoun)
    return log1p(min((gap for gap in gaps if 0 <= gap < 20), default=20))


def _finding(word: Word, other: str, who: str | None) -> Finding:
    where = f"“{word.text}” in {quote_excerpt(word.sent.text)}"
    if not who:
        return Finding.on(
            word.sent.page,
            "pronoun",
            word.text,
            f"{where} fits nobody nearby.",
            "Name who is meant, or change the pronoun.",
        )
    is_owner = word.tag == "PRP$"
    forms = {
        "she": {"he": "she", "him": "her", "his": "her" if is_owner else "hers", "himself": "herself"},
        "he": {"she": "he", "her": "his" if is_owner else "him", "hers": "his", "herself": "himself"},
    }
    right = forms[other][word.lower]
    return Finding.on(
        word.sent.page,
        "pronoun",
        word.text,
        f"{where} seems to mean {who}, who is otherwise “{other}”.",
        f"Write “{right.capitalize() if word.text[0].isupper() else right}”, or name who is meant.",
    )
