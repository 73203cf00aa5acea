"""Film plots and fairy tales, in the layouts in which they are published."""

import pytest
import toy_stories

from talewright import StoryError
from talewright.reading.corpus.loading import load_corpus


def load_summary(path):
    return [(story.title, story.pages, story.split) for story in load_corpus(path).stories]


def test_the_cmu_corpus_is_read_with_its_titles_and_without_markup(tmp_path):
    files = {
        "plot_summaries.txt": "23\t{{Plot}} Ann (Jo Smith) finds a map.<ref>A review</ref> She digs.\n"
        "7\tBo sails.\n",
        "movie.metadata.tsv": "23\t/m/03vyhn\tThe Map\t2001-08-24\t14010832\t98.0\t{}\t{}\t{}\n",
        "character.metadata.tsv": "23\t/m/03vyhn\t2001-08-24\tAnn\n",
        "tvtropes.clusters.txt": "explorer\t{}\n",
        "README.txt": "The corpus.\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    wanted = [("The Map", ("Ann finds a map. She digs.",), None), (None, ("Bo sails.",), None)]
    assert load_summary(tmp_path) == load_summary(tmp_path / "plot_summaries.txt") == wanted
    (tmp_path / "plot_summaries.txt").write_text("23\tAnn digs.\nBo sails.\n", encoding="utf-8")
    with pytest.raises(StoryError, match="Line 2"):
        load_corpus(tmp_path)


@pytest.mark.parametrize(
    ("rows", "title"),
    [
        ([["Release Year", "Title", "Plot"], [1903, "The Map", "Ann digs.[1]"]], "The Map"),
        ([["movie_name", "synopsis_raw", "tp1"], ["The Map_0", "Ann digs.", 0]], "The Map"),
        ([["", "movieId", "plot", "tag"], [0, 1, "Ann digs.", "comedy"], [1, 2, "", "comedy"]], None),
    ],
)
def test_a_table_of_plots_is_read(rows, title, tmp_path):
    assert load_summary(toy_stories.write_table(tmp_path / "plots.csv", rows)) == [
        (title, ("Ann digs.",), None)
    ]


def test_fairy_tales_keep_their_split_and_their_questions_are_passed_over(tmp_path):
    for folder in ("section-stories/val", "questions/val"):
        (tmp_path / folder).mkdir(parents=True)
    rows = [["section", "text"], [1, "A fox\nran.\n\nIt hid."], [2, "It slept."]]
    toy_stories.write_table(tmp_path / "section-stories/val/the-sly-fox-story.csv", rows)
    toy_stories.write_table(
        tmp_path / "questions/val/the-sly-fox-questions.csv", [["question"], ["Who ran?"]]
    )
    assert load_summary(tmp_path) == [("The sly fox", ("A fox ran.\n\nIt hid.", "It slept."), "validation")]
    assert not load_corpus(tmp_path).unread
