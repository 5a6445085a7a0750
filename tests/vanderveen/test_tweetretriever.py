import pickle

import numpy as np
import polars as pl
import pytest

import torhid
from torhid.archive import Archive, MemoryPart

SVM = {"classifier": "svm", "gamma": 1, "keep_seed": False, "seed_posts": 150}
VARIANTS = [{}, {"ranker": "termfreq"}, {"ranker": "probfact"}, {"volume": "density"}, SVM]


def retrieve(posts, seed="#preterm", **settings):
    return torhid.expand(seed, posts, "tweetretriever", **settings)


def archive_of(texts):
    return Archive.of(pl.DataFrame({"text": texts}).with_row_index("id"))


@pytest.fixture(scope="module")
def corpus():
    return torhid.datasets.sample_corpus()


@pytest.fixture(scope="module")
def flood():
    return archive_of(
        ["#flood levee breach"] * 10
        + ["#flood bank"] * 10
        + ["levee breach", "levee breach bank", "breach of contract with the lawyer and the judge"]
        + ["bank loan with the lawyer"] * 10
        + ["coffee with the lawyer and the judge"] * 30
    )


class Uncounted:
    """A live source that cannot count."""

    def __init__(self, archive):
        self.search, self.stream = archive.search, archive.stream

    def count(self, query, since=None, until=None):
        return None


def test_a_noisy_keyword_takes_all_its_posts_with_it_but_the_seeds(flood):
    topic = retrieve(flood, "#flood")
    judged = topic.judged(np.arange(len(flood))).set_index("text")
    assert topic.model.scorer.dropped == ("bank",)
    assert set(topic.posts["text"]) == {"#flood levee breach", "#flood bank", "levee breach"}
    assert judged.loc["levee breach bank", "reason"] == "noisy keyword: bank"
    assert judged.loc["levee breach", "reason"] == "keyword: levee, breach"
    assert 0 < judged.loc["breach of contract with the lawyer and the judge", "score"] < 0.5
    assert list(topic.keywords["keyword"]) == ["levee", "breach"]
    assert "levee breach bank" in set(retrieve(flood, "#flood", max_ratio=None).posts["text"])


def test_a_rejected_term_is_no_keyword(flood):
    assert "levee breach" not in set(retrieve(flood, "#flood", reject=["levee", "breach"]).posts["text"])


def test_later_seed_posts_update_the_classifier(flood):
    learnt = [
        retrieve(flood, "#flood", seed_posts=12, adaptive=each).model.scorer.classifier for each in (1, 0)
    ]
    assert [each.match_posts for each in learnt] == [20, 12]


def test_the_seed_can_be_hidden_from_the_classifier(flood):
    learnt = [retrieve(flood, "#flood", keep_seed=each).model.scorer.classifier for each in (True, False)]
    assert ["#flood" in each.counts["term"] for each in learnt] == [True, False]


def test_it_adds_posts_on_topic(corpus):
    topic = retrieve(corpus.archive, ranker="probfact")
    added = topic.kept & ~topic.seeded
    assert added.sum() > 50
    assert corpus.on_topic("preterm")[added].mean() > 0.8


@pytest.mark.parametrize("settings", VARIANTS)
def test_neither_order_nor_parts_nor_saving_change_the_scores(corpus, settings, tmp_path):
    topic = retrieve(corpus.archive, **settings)
    order = np.random.default_rng(0).permutation(len(corpus))
    parts = Archive([MemoryPart(each) for each in corpus.archive.read(rows=order).iter_slices(7_000)])
    assert np.array_equal(retrieve(parts, **settings).scores, topic.scores[order])
    topic.model.write(tmp_path / "model.npz")
    for model in (torhid.load(tmp_path), pickle.loads(pickle.dumps(topic.model))):
        assert np.array_equal(model.scores(corpus.archive), topic.scores)


@pytest.mark.slow
def test_a_source_that_cannot_count_is_measured_by_density(corpus):
    topic = retrieve(Uncounted(corpus.archive), candidates=12, days=60)
    details = topic.finding.details
    assert len(details["background"]) > len(details["seed_posts"])
    assert details["background"].count("#preterm") == 0
    assert not (details["ranking"]["in_all"] % 1 == 0).all()
    assert len(topic) > topic.seeded.sum() == corpus.archive.count("#preterm")


def test_seed_posts_alone_give_hashtags_and_no_added_post(corpus):
    topic = retrieve(corpus.archive.search("#preterm"))
    assert len(topic.hashtags) > 3
    assert topic.network.number_of_edges() > 0
    assert any("Set background" in notice for notice in topic.notices)


def test_background_posts_can_come_from_a_file(flood, tmp_path):
    pl.DataFrame({"text": [f"tea number {n}" for n in range(50)]}).write_csv(tmp_path / "everyday.csv")
    topic = retrieve(flood, "#flood", background=tmp_path / "everyday.csv")
    assert topic.finding.details["background"].count("tea") == 40


def test_an_svm_that_learnt_nothing_says_so(corpus):
    notices = [retrieve(corpus.archive, **SVM | {"gamma": gamma}).notices for gamma in (0, 1)]
    assert ["gamma=1" in " ".join(each) for each in notices] == [True, False]


def test_density_needs_times(flood):
    with pytest.raises(torhid.TorhidError, match="no times"):
        retrieve(flood, "#flood", volume="density")


def test_too_few_words_is_said():
    topic = retrieve(archive_of(["#flood"] * 6 + ["tea"] * 20), "#flood", min_count=7)
    assert len(topic) == 6
    assert "min_count" in topic.notices[0]
