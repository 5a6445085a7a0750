"""One contract for all six methods."""

import numpy as np
import polars as pl
import pytest

import torhid
from torhid import methods
from torhid.archive import Archive

SMALL = {"torhid": {"train_size": 1500, "topics": 8, "passes": 1}, "f-torhid": {"topics": 8, "passes": 1}}


@pytest.fixture(scope="module")
def archive():
    sample = torhid.sample()
    return sample.take(sample.shuffled()[:6000])


def run(method, archive):
    return torhid.expand("#preterm", archive, method, exclude=["#giveaway"], **SMALL.get(method, {}))


@pytest.fixture(scope="module", params=methods.NAMES)
def topic(request, archive):
    return run(request.param, archive)


def test_the_seed_is_kept_and_the_excluded_is_not(topic, archive):
    excluded = archive.mask("#giveaway")
    assert (excluded & topic.seeded).any()
    assert topic.kept[topic.seeded & ~excluded].all()
    assert not topic.kept[excluded].any()


def test_the_tables_agree_with_the_archive(topic, archive):
    assert list(topic.posts)[:6] == ["id", "text", "created_at", "author", "score", "reason"]
    assert len(topic.posts) == len(topic) and topic.posts["reason"].str.len().min() > 0
    assert topic.hashtags["score"].is_monotonic_decreasing
    assert not {"#preterm", "#giveaway"} & set(topic.hashtags["hashtag"])
    for row in topic.hashtags.itertuples():
        holds = archive.mask(row.hashtag)
        assert (row.posts, row.new_posts) == (holds.sum(), (holds & topic.kept & ~topic.seeded).sum())
    assert topic.network.is_directed() and topic.network.nodes["#preterm"]["role"] == "seed"


@pytest.mark.slow
def test_row_order_and_parts_change_nothing(topic, archive):
    backwards = archive.to_polars().reverse()
    again = run(topic.method, Archive([Archive.of(each).parts[0] for each in backwards.iter_slices(2500)]))
    assert np.allclose(again.scores[::-1], topic.scores)
    assert again.hashtags.equals(topic.hashtags) and again.keywords.equals(topic.keywords)


def test_a_saved_model_gives_the_same_scores(topic, archive, tmp_path):
    topic.model.write(tmp_path / "model.npz")
    judged = torhid.load(tmp_path).score(archive)
    assert np.allclose(judged["score"], topic.scores) and judged["kept"].sum() == len(topic)


def test_the_query_keeps_to_its_length_and_reports_true_figures(topic, archive):
    query = topic.query(max_length=90)
    matched = archive.mask(query.text)
    assert len(query.text) <= 90
    assert query.precision == pytest.approx(topic.kept[matched].mean())
    assert query.recall == pytest.approx(matched[topic.kept].mean())


@pytest.mark.slow
@pytest.mark.parametrize("method", methods.NAMES)
def test_terms_may_be_named_like_operators(method, tmp_path):
    texts = [f"#OR #AND not in portland and salem take{n}" for n in range(30)]
    texts += [f"#AND portland take{n}" for n in range(10)] + [f"#NOT my tea cup{n}" for n in range(60)]
    posts = Archive.of(pl.DataFrame({"text": texts}).with_row_index("id"))
    topic = torhid.expand("#OR -#NOT", posts, method, **SMALL.get(method, {})).refine(reject="#and")
    topic = topic.refine(accept='"and"')
    assert not any(topic.request.reject.terms())
    assert topic.kept[:30].all() and not topic.kept[40:].any()
    assert posts.count(topic.query().text) >= 30
    topic.save(tmp_path)
    assert torhid.load(tmp_path).score(posts)["kept"].tolist() == topic.kept.tolist()
    assert torhid.rerun(tmp_path, posts).kept.tolist() == topic.kept.tolist()
