from datetime import UTC, datetime

import polars as pl
import pytest

from torhid import datasets

pytestmark = pytest.mark.usefixtures("real_data")


def test_the_timed_pool_never_changes():
    pool, source = datasets.timed_pool(), datasets.crisislex()
    assert pool.archive.digest() == "52506-d91cf51feadf0293"
    assert len(pool.tasks) == 20
    assert {task.event for task in pool.tasks} == set(pool.events)
    assert pool.on_topic("2012_Sandy_Hurricane").sum() == 6_138

    originals = source.archive.rows_of(pool.labels["original_id"])
    same = source.take(pool.labels["original_id"].replace_strict(originals).to_numpy())
    assert same.archive.read(["text", "created_at"]).equals(pool.archive.read(["text", "created_at"]))
    assert same.labels.equals(pool.labels)
    assert not source.archive.rows_of(pool.archive.read(["id"])["id"])
    assert pool.labels["collection"].head(1_000).n_unique() == 15


def test_the_text_pool_is_diluted_and_untimed():
    pool = datasets.text_pool()
    assert pool.archive.digest() == "152506-ec26d5ee559310bf"
    assert pool.archive.read(["created_at"])["created_at"].count() == 0
    assert pool.labels.filter(collection="background")["topics"].list.len().to_list() == [0] * 100_000


def test_each_team_has_a_seed():
    corpus = datasets.nfl()
    assert len(corpus) == 16_646
    assert len({task.seed for task in corpus.tasks}) == 32
    precision = [corpus.on_topic(team)[corpus.archive.mask(seed)].mean() for team, seed in corpus.tasks]
    assert sum(precision) / 32 == pytest.approx(0.74, abs=0.01)


def test_sxsw_has_makers_and_sentiments():
    corpus = datasets.sxsw()
    assert len(corpus) == 9_092
    assert [corpus.on_topic(maker).sum() for maker in ("Apple", "Google")] == [2_409, 882]
    assert (corpus.labels["sentiment"] == "negative").sum() == 569


def test_the_debate_keeps_every_row_and_is_timed_in_utc():
    corpus = datasets.gop_debate()
    posts = corpus.archive.to_polars()
    assert posts["id"].n_unique() == 13_871
    assert corpus.on_topic("Donald Trump").sum() == 2_813
    # The first row's id, 6.29697E+17, dates from 16:54 UTC, give or take two minutes.
    assert posts["created_at"][0] == datetime(2015, 8, 7, 16, 54, tzinfo=UTC)
    assert posts["created_at"].null_count() == 0


def test_reuters_has_the_modapte_split():
    corpus = datasets.reuters()
    assert corpus.labels.group_by("split").len().sort("split")["len"].to_list() == [3_019, 7_769]
    assert len(corpus.events) == 90
    assert corpus.archive.to_polars().select(pl.col("text").str.len_chars().min()).item() > 0


def test_the_lexicon_has_both_lists():
    lexicon = datasets.opinion_lexicon()
    assert (lexicon["superb"], lexicon["fallout"], len(lexicon)) == (1, -1, 6_786)


def test_the_debates_garbled_ellipses_are_mended(real_data):
    texts = datasets.gop_debate().archive.to_polars()["text"]
    assert texts.str.ends_with("…").sum() > 1_000
    assert not texts.str.contains("Û_").any()
