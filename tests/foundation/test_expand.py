import numpy as np
import pandas as pd
import polars as pl
import pytest

import torhid
from torhid import TorhidError


@pytest.fixture(scope="module")
def archive():
    return torhid.sample()


@pytest.mark.parametrize(
    ("seed", "options", "message"),
    [
        ("#pretrem", {}, r"No post has #pretrem\. Closest: #preterm \(\d+ posts\)"),
        ("-#preterm", {}, "must ask for"),
        ("#preterm", {"exclude": "preterm"}, "Every post with #preterm is excluded"),
        ("#preterm", {"method": "lda"}, "Choose from auto"),
        ("#preterm", {"hashtag": 3}, "Did you mean hashtags"),
        ("#preterm", {"hashtags": "many"}, "whole number"),
        ("#preterm", {"cutoff": 0}, "cut-off"),
        ("#preterm", {"random_state": -1}, "random_state"),
        ("#preterm", {"labels": {"nobody": True}}, "not in this archive"),
        ("#preterm", {"labels": {"a": "irrelevant"}}, "True"),
    ],
)
def test_bad_input_names_the_cause(archive, seed, options, message):
    with pytest.raises(TorhidError, match=message):
        torhid.expand(seed, archive, **options)


def test_too_few_seed_posts_are_returned_with_their_spellings_alone():
    topic = torhid.expand("#rain", pd.DataFrame({"text": ["#rain today", "#rain again", "rain", "sun"]}))
    assert sorted(topic.posts["text"]) == ["#rain again", "#rain today", "rain"]
    assert "Too few posts" in topic.notices[0]


@pytest.mark.slow
def test_an_archive_collected_by_the_seed_still_ranks_hashtags(archive):
    topic = torhid.expand("#preterm", archive.search("#preterm"))
    assert "#nicu" in set(topic.hashtags["hashtag"][:5]) and "#health" in set(topic.broader["hashtag"])
    assert topic.network.number_of_edges() > 5
    assert "nothing can be said about the posts that it misses" in topic.notices[0]


def test_the_users_own_columns_survive():
    posts = pd.DataFrame({"text": ["#rain"], "kept": ["by me"], "ward": ["north"]})
    row = torhid.expand("#rain", posts).posts.iloc[0]
    assert (row["source_kept"], row["ward"]) == ("by me", "north")


def test_loading_refuses_pickles_and_newer_formats(tmp_path):
    np.savez(tmp_path / "model.npz", header=np.array([{"format_version": 1}], object))
    with pytest.raises(TorhidError, match="not a topic that torhid saved"):
        torhid.load(tmp_path)
    np.savez(tmp_path / "model.npz", header=np.frombuffer(b'{"format_version": 99}', np.uint8))
    with pytest.raises(TorhidError, match="newer torhid"):
        torhid.load(tmp_path)


@pytest.mark.slow
def test_a_topic_with_too_few_seed_posts_learns_once_a_term_is_accepted(archive):
    rare = "#tinyfighter"
    scarce = torhid.expand(
        rare, archive.take(np.flatnonzero(~archive.mask(rare) | (archive.mask(rare).cumsum() <= 1)))
    )
    assert len(scarce) == 1
    assert len(scarce.refine(accept="#preterm")) > 1.5 * archive.count("#preterm")


@pytest.mark.slow
def test_what_a_seed_rules_out_is_not_added_back(archive):
    topic = torhid.expand("#preterm -nicu", archive)
    assert len(topic) > topic.seeded.sum() and not topic.kept[archive.mask("nicu")].any()


def test_a_direction_that_matches_nothing_is_named(archive):
    topic = torhid.expand(["#preterm", "#preemei"], archive, "seed", exclude=["#giveawy", "#giveaway"])
    assert "the seed #preemei or the exclusion #giveawy," in topic.notices[0]


@pytest.mark.slow
def test_a_term_stays_listed_unless_it_is_excluded_or_rejected_itself(archive):
    topic = torhid.expand("#preterm", archive, exclude="#nicu #neonatal", reject="preemie").refine(
        accept="#preemie"
    )
    assert {"#nicu", "#preemie"} <= set(topic.hashtags["hashtag"])


@pytest.mark.slow
def test_a_placeholder_author_costs_no_terms(archive):
    topic = torhid.expand("#preterm", archive.to_pandas()[["id", "text"]].assign(author="[deleted]"))
    assert "#nicu" in set(topic.hashtags["hashtag"])


@pytest.mark.parametrize(
    ("seed", "also_kept"),
    [
        ("(#a OR #b) -#x", []),
        (["#a -#x", "#b -#x"], []),
        ("the (#a -#x OR #b -#x)", []),
        (["#a -#x", "#b"], ["the #b #c #x"]),
    ],
)
def test_what_any_alternative_of_a_seed_rules_out_is_not_added(seed, also_kept):
    texts = ["the #a #c", "the #b #c", "the #c", "the #a #c #x", "the #b #c #x", "the #c #x"]
    posts = torhid.Archive.of(pl.DataFrame({"text": texts}).with_row_index("id"))
    topic = torhid.expand(seed, posts, "cooccurrence")
    assert sorted(topic.posts["text"]) == sorted(texts[:3] + also_kept)
    assert topic.refine().request == topic.request
