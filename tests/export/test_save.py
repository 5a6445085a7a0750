import errno
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from filelock import FileLock

import torhid
from torhid import TorhidError
from torhid.archive import Archive, MemoryPart
from torhid.export import check_folder
from torhid.export.gexf import write_gexf

FILES = {
    *("groups.csv", "hashtags.csv", "keywords.csv", "broader.csv", "posts.parquet", "posts.csv"),
    *("network.gexf", "network.svg", "report.html", "study.json", "model.npz"),
}


@pytest.mark.slow
def test_every_file_is_written_and_says_what_the_topic_says(tmp_path, contents):
    topic = torhid.expand("#preterm", torhid.sample())
    out = topic.save(tmp_path / "new" / "out")
    assert set(contents(out)) == FILES
    posts = pd.read_parquet(out / "posts.parquet")
    pd.testing.assert_frame_equal(posts.iloc[:, :6], topic.posts.iloc[:, :6])
    assert list(pd.read_csv(out / "posts.csv")["id"]) == list(topic.posts["id"])
    groups = pd.read_csv(out / "groups.csv")
    assert (
        groups[["group", "posts", "kept"]].to_numpy().tolist() == topic.groups.iloc[:, :3].to_numpy().tolist()
    )
    assert list(groups["example_1"].str.lstrip("'")) == [
        each[0].lstrip("'") for each in topic.groups["examples"]
    ]
    assert list(pd.read_csv(out / "hashtags.csv")["hashtag"]) == list(topic.hashtags["hashtag"])
    assert list(pd.read_csv(out / "keywords.csv")["new_posts"]) == list(topic.keywords["new_posts"])
    weights = set(nx.read_gexf(out / "network.gexf").edges(data="weight"))
    assert weights == set(topic.network.edges(data="weight"))
    assert torhid.load(out).score(topic.archive)["kept"].sum() == len(topic)


@pytest.mark.slow
def test_the_files_do_not_depend_on_the_order_or_the_parts_of_the_input(tmp_path, monkeypatch, plain_pages):
    frame = torhid.sample().to_polars().head(6_000)
    shuffled = frame[np.random.default_rng(0).permutation(len(frame))]
    whole = torhid.expand("#preterm", Archive.of(frame)).save(tmp_path / "whole")
    monkeypatch.setattr("torhid.export.posts.BATCH_SIZE", 37)
    parts = Archive([MemoryPart(each) for each in shuffled.iter_slices(1_300)])
    cut = torhid.expand("#preterm", parts).save(tmp_path / "cut")
    assert len(pl.read_parquet(cut / "posts.parquet")) > 3 * 37
    assert pl.read_parquet(cut / "posts.parquet").equals(pl.read_parquet(whole / "posts.parquet"))
    for name in ("posts.csv", "hashtags.csv", "keywords.csv", "network.gexf"):
        assert (cut / name).read_bytes() == (whole / name).read_bytes()


def test_parts_with_different_extra_columns_share_one_header(tmp_path, monkeypatch, plain_pages):
    monkeypatch.setattr("torhid.export.posts.BATCH_SIZE", 1)
    tables = [{"id": "1", "text": "#flood", "likes": 3}, {"id": "2", "text": "#flood", "city": "Lyon"}]
    archive = Archive([Archive.of(pl.DataFrame([each])).parts[0] for each in tables])
    out = torhid.expand("#flood", archive, "seed").save(tmp_path)
    for posts in (pl.read_parquet(out / "posts.parquet"), pl.read_csv(out / "posts.csv")):
        assert posts.select("likes", "city").rows() == [(3, None), (None, "Lyon")]


@pytest.mark.slow
def test_a_topic_with_no_kept_post_is_saved(tmp_path, topic_of):
    topic = topic_of(["#flood", "soup"], id=["1", "2"], directions={"labels": {"1": False}})
    assert pl.read_parquet(topic.save(tmp_path, xlsx=True) / "posts.parquet").is_empty()


def test_gexf_opens_with_its_weights_whatever_the_terms_hold(tmp_path):
    graph = nx.DiGraph(weight_means="posts")
    graph.add_node("a\x08", label='<b a="1">\x08&', authors=None)
    graph.add_edge("a\x08", "a\x07", weight=3)
    write_gexf(graph, tmp_path / "n.gexf")
    opened = nx.read_gexf(tmp_path / "n.gexf")
    assert list(opened.edges(data="weight")) == [("a\\u0008", "a\\u0007", 3.0)]
    assert opened.nodes["a\\u0008"]["label"] == '<b a="1">\\u0008&'


@pytest.mark.slow
def test_a_post_with_a_control_character_is_exported(tmp_path, topic_of):
    out = topic_of(["#flood\x08 #river\x08", "#flood #river", "soup"]).save(tmp_path)
    assert list(nx.read_gexf(out / "network.gexf").edges(data="weight")) == [("#flood", "#river", 1.0)]


@pytest.mark.usefixtures("plain_pages")
class TestTheFolder:
    def test_new_results_replace_all_of_the_old_and_nothing_else(self, tmp_path, flood, topic_of, contents):
        (tmp_path / "notes.txt").write_text("mine")
        flood.save(tmp_path, xlsx=True)
        topic_of(["#soup", "tea"], "#soup").save(tmp_path)
        assert set(contents(tmp_path)) == {*FILES, "notes.txt"}
        assert pl.read_parquet(tmp_path / "posts.parquet")["text"].to_list() == ["#soup"]

    @pytest.mark.parametrize("name", ["posts.csv", "study.json", "report.html"])
    def test_a_users_own_file_is_refused(self, tmp_path, flood, contents, name):
        (tmp_path / name).write_text("[1]")
        for attempt in (check_folder, flood.save):
            with pytest.raises(TorhidError, match=name):
                attempt(tmp_path)
        assert contents(tmp_path) == {name: b"[1]"}

    def test_a_result_that_the_user_edited_is_theirs(self, tmp_path, flood):
        flood.save(tmp_path, xlsx=True)
        (tmp_path / "posts.xlsx").write_text("coded by hand")
        flood.save(tmp_path)
        assert (tmp_path / "posts.xlsx").read_text() == "coded by hand"
        (tmp_path / "hashtags.csv").write_text("my notes")
        with pytest.raises(TorhidError, match=r"hashtags\.csv .* edited"):
            flood.save(tmp_path)

    def test_results_that_are_the_input_are_not_replaced(self, tmp_path, flood):
        flood.save(tmp_path)
        again = torhid.expand("#river", torhid.read(tmp_path / "posts.parquet"), "seed")
        with pytest.raises(TorhidError, match="is an input"):
            again.save(tmp_path)

    def test_a_file_in_place_of_the_folder_is_refused(self, tmp_path):
        (tmp_path / "out").write_text("")
        with pytest.raises(TorhidError, match="is a file"):
            check_folder(tmp_path / "out" / "deeper")

    def test_a_list_of_files_cannot_reach_outside_the_folder(self, tmp_path, flood):
        out = flood.save(tmp_path / "out")
        (tmp_path / "mine.csv").write_bytes((out / "posts.csv").read_bytes())
        study = json.loads((out / "study.json").read_text())
        study["files"]["../mine.csv"] = study["files"]["posts.csv"]
        (out / "study.json").write_text(json.dumps(study))
        flood.save(out)
        assert (tmp_path / "mine.csv").exists()

    def test_a_full_disk_leaves_the_old_results(self, tmp_path, flood, topic_of, contents, monkeypatch):
        before = contents(flood.save(tmp_path))

        def full(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr("torhid.export.report.report_html", full)
        with pytest.raises(OSError, match="No space"):
            topic_of(["#soup", "tea"], "#soup").save(tmp_path)
        assert contents(tmp_path) == before

    @pytest.mark.parametrize("moves", [0, 4, 9])
    def test_a_save_cut_short_mixes_no_sets(self, tmp_path, flood, topic_of, contents, monkeypatch, moves):
        soup, out = topic_of(["#soup", "tea"], "#soup"), tmp_path / "out"
        wanted = contents(soup.save(tmp_path / "clean"))
        flood.save(out)
        allowed, move = iter(range(moves)), Path.replace

        def stopping(path, target):
            if target.parent == out and next(allowed, None) is None:
                raise KeyboardInterrupt
            return move(path, target)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "replace", stopping)
            soup.save(out)
        visible = {path.name: path.read_bytes() for path in out.glob("[!.]*")}
        assert len(visible) == moves
        assert visible.items() <= wanted.items()
        assert contents(soup.save(out)) == wanted

    def test_two_runs_cannot_write_at_once(self, tmp_path, flood):
        with FileLock(tmp_path / ".torhid-lock"), pytest.raises(TorhidError, match="Another run"):
            flood.save(tmp_path)
