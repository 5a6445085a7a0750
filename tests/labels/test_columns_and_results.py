import polars as pl
import pytest

import torhid
from torhid.errors import TorhidError
from torhid.labels import POSTS, agreement, draw_terms, import_labels, table, write_table

FILE = """text,label,Second coder,kind
The river rose,1,Relevant ,News
=Soup for lunch,0.0,irrelevant,joke
Bridge is shut,1,IRRELEVANT,news
Not read yet,,NA,
"""
MEANINGS = {1: "relevant", 0: "irrelevant"}


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "mine.csv").write_text(FILE)
    return torhid.read(tmp_path / "mine.csv")


def test_columns_become_annotators_and_a_second_import_adds_only_what_changed(tmp_path, archive):
    columns = {"label": "Ana", "Second coder": "Ben"}
    task = import_labels(tmp_path / "t", archive, "#flood", columns, meanings=MEANINGS)
    assert task.scheme == POSTS and agreement(task)["items"][0] == 3
    assert table(task, archive)["label"].tolist() == ["relevant", "irrelevant", "disputed"]
    (tmp_path / "mine.csv").write_text(FILE.replace("IRRELEVANT", "relevant").replace("yet,,", "yet,0,"))
    archive = torhid.read(tmp_path / "mine.csv")
    task = import_labels(tmp_path / "t", archive, "#flood", columns, meanings=MEANINGS)
    assert list(task.training_labels(archive).values()) == [True, False, True, False]
    assert task.log("ana").path.read_text().count('"hash"') == 4


def test_values_are_the_labels_unless_they_are_given_a_meaning(tmp_path, archive):
    task = import_labels(tmp_path / "kinds", archive, "#flood", "kind")
    assert task.annotators == ["kind"] and list(task.settled(archive).values()) == ["news", "joke", "news"]
    with pytest.raises(TorhidError, match="Say what each stands for"):
        import_labels(tmp_path / "t", archive, "#flood", "label", scheme=POSTS)
    with pytest.raises(TorhidError, match=r"no column 'coded'.*Second coder"):
        import_labels(tmp_path / "t", archive, "#flood", "coded")
    assert not (tmp_path / "t").exists()


def test_the_table_has_texts_notes_and_the_users_own_columns(tmp_path, archive):
    task = import_labels(tmp_path / "t", archive, "#flood", {"Second coder": "Ben"})
    task.log("Ben").record(list(task.sample)[1], "unsure", "a joke?")
    path = write_table(task, archive, tmp_path / "labels.xlsx")
    assert pl.read_excel(path).select("text", "label", "note_ben", "kind").rows() == [
        ("The river rose", "relevant", None, "News"),
        ("=Soup for lunch", "unsure", "a joke?", "joke"),
        ("Bridge is shut", "irrelevant", None, "news"),
    ]
    assert "source_label" in table(task, archive)
    assert write_table(task, archive, path) == path
    path.write_text("worked on")
    assert write_table(task, archive, path).name == "labels-2.xlsx" and path.read_text() == "worked on"


def test_terms_have_a_table_too(tmp_path, archive):
    task = draw_terms(tmp_path / "t", ["river", "soup"], "#flood")
    task.log("ana").record("river", "neutral")
    written = pl.read_csv(write_table(task, archive, tmp_path / "terms.csv"))
    assert written.select("text", "label").rows() == [("river", "neutral"), ("soup", None)]
