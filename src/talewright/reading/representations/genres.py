"""Genre as the paper has it: a story's strongest topic under latent Dirichlet allocation."""

from collections.abc import Sequence

from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from talewright.errors import StoryError
from talewright.reading.representations.records import Genre

TOPICS = 100
# With fewer stories to a topic, a topic would be one story rather than a kind of story.
_STORIES_PER_TOPIC = 5
_WORDS_SHOWN = 8
_VOCABULARY = 20_000
_LEAST_LEANING = 0.1


class GenreModel:
    """Topics learnt from a corpus. The same corpus always gives the same topics with the same numbers."""

    def __init__(self, stories: Sequence[str]) -> None:
        # Only words in lower case are counted, or the topics would be about who has the same name.
        self._counter = CountVectorizer(
            lowercase=False,
            token_pattern=r"\b[a-z]{3,}\b(?!['’]t)",
            stop_words=sorted(ENGLISH_STOP_WORDS | {"said", "did"}),
            min_df=2,
            max_features=_VOCABULARY,
        )
        try:
            counts = self._counter.fit_transform(sorted(stories))
        except ValueError as error:
            raise StoryError(
                "These stories share no English words, so no genres can be found. Give a larger corpus."
            ) from error
        topics = min(TOPICS, max(2, len(stories) // _STORIES_PER_TOPIC))
        self._topics = LatentDirichletAllocation(topics, random_state=0).fit(counts)

    def leanings(self) -> dict[str, dict[int, float]]:
        """Return the share of each word's uses that falls to each topic, which tells a new story's genre."""
        shares = (self._topics.components_ / self._topics.components_.sum(axis=0)).T.round(2)
        return {
            word: {topic: share for topic, share in enumerate(row.tolist()) if share >= _LEAST_LEANING}
            for word, row in zip(self._counter.get_feature_names_out(), shares, strict=True)
        }

    def genre_of(self, story: str) -> Genre:
        counts = self._counter.transform([story])
        if not counts.nnz:
            raise StoryError(
                "The draft shares no words with the corpus. Give a corpus of stories more like it."
            )
        topic = int(self._topics.transform(counts)[0].argmax())
        likeliest = (-self._topics.components_[topic]).argsort(kind="stable")[:_WORDS_SHOWN]
        return Genre(topic=topic, words=tuple(self._counter.get_feature_names_out()[likeliest]))
