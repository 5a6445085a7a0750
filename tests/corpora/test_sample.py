import subprocess
import sys

import polars as pl
import pytest

from torhid import TorhidError, datasets


@pytest.fixture(scope="module")
def corpus():
    return datasets.sample_corpus()


def test_the_posts_are_whole_and_marked_as_invented(corpus):
    posts = corpus.archive.to_polars()
    assert posts["id"].n_unique() == len(corpus.labels) == 20_000
    assert (posts["platform"] == "invented").all()
    assert posts["author"].str.starts_with("sample_").all()
    assert posts["created_at"].null_count() == 0
    assert not posts["text"].str.contains(r"[\[\]{}|]").any()


@pytest.mark.slow
def test_another_process_invents_the_same_posts(corpus):
    code = "import torhid; print(torhid.sample().digest())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == corpus.archive.digest()


def test_each_seed_misses_most_of_its_topic_and_catches_some_spam(corpus):
    assert len(corpus.tasks) == 5
    for event, seed in corpus.tasks:
        seeded, on_topic = corpus.archive.mask(seed), corpus.on_topic(event)
        assert 0.25 < seeded[on_topic].mean() < 0.5
        assert 0.75 < on_topic[seeded].mean() < 1


def test_a_synonym_is_on_topic_and_never_beside_the_seed(corpus):
    assert corpus.archive.count("#preemie") > 200
    assert corpus.on_topic("preterm")[corpus.archive.mask("#preemie")].all()
    assert corpus.archive.count("#preemie preterm") == 0


@pytest.mark.parametrize("tag", ["#health", "#kangaroo"])
def test_a_supertopic_and_an_ambiguous_tag_reach_beyond_the_topic(corpus, tag):
    assert 0.2 < corpus.on_topic("preterm")[corpus.archive.mask(tag)].mean() < 0.7


def test_retweets_follow_their_originals(corpus):
    posts = corpus.archive.to_polars()
    first_seen = posts.group_by(quoted=pl.format("RT @{}: {}", "author", "text")).agg(
        first=pl.min("created_at")
    )
    retweets = posts.filter("is_retweet").join(first_seen, left_on="text", right_on="quoted", how="left")
    assert len(retweets) > 2_000
    assert (retweets["created_at"] >= retweets["first"]).fill_null(False).all()


def test_labels_stay_with_their_posts_and_out_of_the_archive(corpus):
    rows = corpus.archive.shuffled()[:500]
    taken = corpus.take(rows).to_pandas()
    assert taken["topics"].tolist() == corpus.to_pandas().set_index("id").loc[taken["id"], "topics"].tolist()
    assert not set(corpus.labels.columns) & set(corpus.archive.to_polars().columns)


def test_unknown_names_get_the_known_ones(corpus):
    with pytest.raises(TorhidError, match=r"Its topics are: .*preterm"):
        corpus.on_topic("pretrem")
    with pytest.raises(TorhidError, match=r"Choose from .*crisislex"):
        datasets.load("crisis")
