import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl
import pytest

import torhid
from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.labels import POSTS, Label, Scheme, Task, agreement, draw_posts, draw_terms
from torhid.labels.items import items_for


def labels_of(task, name="ana"):
    return {item: each.label for item, each in Task(task.folder).log(name).decisions.items()}


def test_the_file_says_who_when_and_what_but_holds_no_text(task):
    item = next(iter(task.sample))
    task.log("Ana Silva").record(item, "relevant")
    written = (task.folder / "ana-silva.jsonl").read_text()
    header, sample, decision = map(json.loads, written.splitlines())
    assert header["format_version"] == 1 and sample["sample"] == task.sample
    assert (decision["by"], decision["hash"]) == ("ana-silva", task.sample[item]) and "+00:00" in decision[
        "at"
    ]
    assert "river" not in written + (task.folder / "task.json").read_text()


def test_a_rerun_keeps_the_sample_though_the_archive_grew(tmp_path, archive):
    first = draw_posts(tmp_path / "t", archive.take(archive.shuffled()[15:]), "x", 10)
    log = first.log("ana")
    assert draw_posts(tmp_path / "t", archive, "x", 10).sample == first.sample
    larger = draw_posts(tmp_path / "t", archive, "x", 20)
    assert len(larger) == 20 and list(larger.sample)[:10] == list(first.sample)
    larger.log("ana").record(list(larger.sample)[-1], "relevant")
    log.record(next(iter(first.sample)), "irrelevant")
    assert len(log.decisions) == 2


def test_a_bare_name_is_found_from_the_notebooks_folder(tmp_path, archive, monkeypatch):
    (tmp_path / "data" / "labeled").mkdir(parents=True)
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert draw_posts("flood", archive, "x", 3).folder == tmp_path / "data" / "labeled" / "flood"
    with pytest.raises(TorhidError, match="beside it: flood"):
        Task("flod")


@pytest.mark.slow
def test_a_file_cut_at_any_byte_loses_only_its_last_line(tmp_path, archive):
    task = draw_posts(tmp_path / "t", archive, "x", 3)
    *ids, later = task.sample
    log = task.log("ana")
    for item in ids:
        log.record(item, "relevant", "né")
    whole = log.path.read_bytes()
    for cut in [*range(0, len(whole) - 160, 23), *range(len(whole) - 160, len(whole) + 1)]:
        log.path.write_bytes(whole[:cut])
        complete = max(whole[: cut + 1].count(b"\n") - 2, 0)
        assert list(labels_of(task)) == ids[:complete]
        task.log("ana").record(later, "unsure")
        assert list(labels_of(task)) == [*ids[:complete], later]
        assert log.path.read_bytes().startswith(whole[:cut])


def test_damage_elsewhere_is_named_and_windows_line_ends_are_not_damage(task):
    log = task.log("ana")
    log.record_all([(item, "relevant", "") for item in list(task.sample)[:3]])
    whole = log.path.read_bytes()
    log.path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert len(labels_of(task)) == 3
    lines = whole.splitlines(keepends=True)
    log.path.write_bytes(b"".join([*lines[:3], b"<<<<<<< HEAD\n", *lines[3:]]))
    with pytest.raises(TorhidError, match="Line 4 "):
        labels_of(task)


def test_writers_at_once_lose_nothing(task):
    def work(job):
        log = Task(task.folder).log(job[0])
        for item in list(task.sample)[job[1] :: 2]:
            log.record(item, "relevant")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [("ana", 0), ("Ana", 1), ("ben", 0), ("ben", 1)]))
    assert labels_of(task).keys() == labels_of(task, "ben").keys() == task.sample.keys()


def test_changed_or_missing_posts_are_refused(task, archive):
    edited = Archive.of(archive.read().with_columns(pl.col("text").str.replace("post n3 ", "post three ")))
    for use in (task.settled, task.answers, task.training_labels, lambda posts: items_for(task, posts, "a")):
        with pytest.raises(TorhidError, match=r"text of 1 posts .* has changed"):
            use(edited)
    with pytest.raises(TorhidError, match="are not in these posts"):
        task.settled(archive.search("river"))
    with pytest.raises(TorhidError, match="Pass the archive"):
        task.settled()


@pytest.mark.parametrize("ids", [{}, {"id": pl.int_range(pl.len()).cast(pl.String)}])
@pytest.mark.parametrize("by", ["id", "author"])
def test_a_removed_post_leaves_the_other_labels_working(tmp_path, archive, ids, by):
    store = Store(tmp_path / "archive", create=True)
    store.add(archive.read().with_columns(author=pl.format("writer{}", pl.int_range(pl.len())), **ids))
    task = draw_posts(tmp_path / "t", torhid.read(store.folder), "#flood", 10)
    for name in ("ana", "ben"):
        task.log(name).record_all((item, "relevant", "") for item in task.sample)
    gone = store.open().read().filter(id=next(iter(task.sample))).row(0, named=True)
    task.log("ben").record(gone["id"], "irrelevant")
    store.remove(**{f"{by}s": [gone[by]]})

    assert "9 posts on #flood, and 1 removed" in repr(Task(task.folder)) and "ana 9" in repr(
        Task(task.folder)
    )
    assert set(agreement(Task(task.folder))["items"]) == {9}
    rest = torhid.read(store.folder)
    (task.folder / "posts.json").unlink()
    assert Task(task.folder).relevance(rest) == dict.fromkeys(list(task.sample)[1:], True)
    assert len(items_for(task, rest, "cy")) == len(draw_posts(task.folder, rest, "#flood", 10)) == 9
    with pytest.raises(TorhidError, match="are not in these posts"):
        task.settled(rest.search("#flood1"))


def test_labels_follow_their_texts_when_a_file_is_read_with_other_ids(task, archive):
    task.log("ana").record_all((item, "relevant", "") for item in task.sample)
    renamed = Archive.of(archive.read().with_columns(id="new-" + pl.col("id")))
    assert task.relevance(renamed).keys() == {f"new-{item}" for item in task.sample}


def test_an_annotator_can_be_withdrawn_and_their_file_is_kept(task):
    for name in ("ana", "invented"):
        task.log(name).record(next(iter(task.sample)), "relevant")
    assert "relevant" in task.withdraw("Invented").read_text()
    assert task.annotators == ["ana"] and agreement(task).empty
    with pytest.raises(TorhidError, match="Labelled by: ana 1"):
        task.withdraw("anna")


def test_fleiss_kappa_of_three_matches_a_figure_worked_by_hand(task):
    words = {"r": "relevant", "i": "irrelevant"}
    for name, given in (("ana", "rrri"), ("ben", "rrii"), ("cy", "riii")):
        task.log(name).record_all(
            (item, words[each], "") for item, each in zip(task.sample, given, strict=False)
        )
    # Two thirds of the pairs agree, and half would by chance.
    assert agreement(task).set_index("measure")["value"]["Fleiss' kappa"] == pytest.approx(1 / 3)


def test_a_changed_scheme_is_refused_but_keys_may_change(task, archive):
    task.log("ana").record(next(iter(task.sample)), "relevant")
    lettered = replace(POSTS, labels=tuple(replace(each, key=each.name[0]) for each in POSTS.labels))
    assert draw_posts(task.folder, archive, "#flood", scheme=lettered).scheme.labels[0].key == "r"
    stricter = replace(POSTS, codebook="Jokes do not count.")
    with pytest.raises(TorhidError, match=r"\(codebook\)"):
        draw_posts(task.folder, archive, "#flood", scheme=stricter)
    with pytest.raises(TorhidError, match=r"\(topic\)"):
        draw_posts(task.folder, archive, "#fire")
    (task.folder / "task.json").unlink()
    with pytest.raises(TorhidError, match="another scheme"):
        draw_posts(task.folder, archive, "#flood", scheme=stricter).settled(archive)


def test_a_copied_file_is_no_second_annotator(task):
    log = task.log("ana")
    log.record(next(iter(task.sample)), "relevant")
    shutil.copy(log.path, task.folder / "ana (1).jsonl")
    with pytest.raises(TorhidError, match="holds the labels of 'ana'"):
        agreement(task)


@pytest.mark.parametrize("name", ["task.json", "ana.jsonl"])
def test_a_newer_format_is_refused(task, name):
    task.log("ana").record(next(iter(task.sample)), "relevant")
    path = task.folder / name
    path.write_text(path.read_text().replace('"format_version":', '"format_version":2,"was":'))
    with pytest.raises(TorhidError, match="newer torhid"):
        labels_of(task)


def test_settled_labels(task, archive):
    agreed, disputed, half_sure, unsure, *_ = task.sample
    ids = [agreed, disputed, half_sure, unsure]
    for name, given in (
        ("ana", "relevant relevant unsure unsure"),
        ("ben", "relevant irrelevant irrelevant unsure"),
    ):
        task.log(name).record_all(zip(ids, given.split(), [""] * 4, strict=True))
    with pytest.raises(TorhidError, match="disagree on 1 "):
        task.relevance(archive)
    assert task.settled(archive, skip_disputed=True) == {agreed: "relevant", half_sure: "irrelevant"}
    before = agreement(task)
    task.settlements().record(disputed, "irrelevant", by="both")
    assert task.training_labels(archive) == {agreed: True, disputed: False, half_sure: False}
    assert agreement(task).equals(before) and len(task.answers(archive)) == 8


def test_agreement_matches_figures_worked_by_hand(task):
    assert agreement(task).empty
    # Both say relevant to 10 and irrelevant to 8; they differ on 2 one way and 4 the other.
    pairs = ["rr"] * 10 + ["ii"] * 8 + ["ri"] * 2 + ["ir"] * 4 + ["ru"] * 3
    words = {"r": "relevant", "i": "irrelevant", "u": "unsure"}
    for side, name in enumerate(["ana", "ben"]):
        task.log(name).record_all(
            (i, words[pair[side]], "") for i, pair in zip(task.sample, pairs, strict=False)
        )
    table = agreement(task)
    chance = (26 / 48) ** 2 + (22 / 48) ** 2
    fleiss = (0.75 - chance) / (1 - chance)
    assert table["value"].tolist() == pytest.approx([0.5, fleiss, 1 - (1 - fleiss) * 47 / 48])
    assert set(table["items"]) == {24} and set(table["unanimous"]) == {0.75}
    task.log("cy").record(next(iter(task.sample)), "relevant")
    table = agreement(task)
    assert table["items"].tolist() == [24, 1, 1, 1, 24] and table["value"].isna().sum() == 3


def test_each_annotator_has_a_steady_order_of_their_own(task, archive):
    ana, again, ben = ([item.id for item in items_for(task, archive, name)] for name in ("ana", "ana", "ben"))
    assert ana == again != ben and sorted(ana) == sorted(ben) == sorted(task.sample)


def test_terms_come_with_examples(tmp_path, archive):
    task = draw_terms(tmp_path / "t", ["#Flood1", "#flood1", "Bow River", "#absent"], "#flood")
    items = {item.id: item for item in items_for(task, archive, "ana")}
    assert sorted(items) == ["#absent", "#flood1", "bow river"] and not items["#absent"].examples
    assert items["#flood1"].caption == "in 8 of 30 posts"
    assert len({text for text in items["#flood1"].examples if text.endswith("#flood1")}) == 5
    task.log("ana").record("#flood1", "contextual")
    assert task.settled() == {"#flood1": "contextual"}


@pytest.mark.parametrize(
    "make",
    [
        lambda: Scheme.of("?", ["only"]),
        lambda: Scheme.of("?", ["a", "A"]),
        lambda: Scheme.of("?", ["a", "Unsure"]),
        lambda: Scheme.of("?", [True, False]),
        lambda: Scheme("?", (Label("a", "z"), Label("b", "b"))),
    ],
)
def test_unusable_schemes_are_refused(make):
    with pytest.raises(TorhidError):
        make()
