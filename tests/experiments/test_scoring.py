import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

import torhid
from torhid.archive import Archive, MemoryPart
from torhid.copies import copy_keys
from torhid.evaluation.scoring import hashtag_scores, judge_terms, post_scores
from torhid.experiments.vanderveen.filters import cross_validate, filter_scores
from torhid.hashing import shuffle_keys


def archive_of(texts):
    frame = Archive.of(pl.DataFrame({"text": texts}).with_row_index("id")).read()
    return Archive([MemoryPart(each) for each in frame.iter_slices(7)])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans())))
def test_post_scores_are_scikit_learns_on_the_judged_posts(rows):
    kept, on_topic, judged = np.array([*rows, (False, False, True)]).T
    ours = post_scores(kept, on_topic, judged=judged)
    theirs = precision_recall_fscore_support(
        on_topic[judged], kept[judged], average="binary", zero_division=np.nan
    )
    assert [ours[name] for name in ("precision", "recall", "f1")] == pytest.approx(theirs[:3], nan_ok=True)


def test_added_posts_are_scored_apart():
    kept, on_topic, seeded = np.array([[1, 1, 1, 1, 0], [1, 1, 1, 0, 1], [1, 1, 0, 0, 0]], bool)
    scores = post_scores(kept, on_topic, seeded)
    assert (scores["precision"], scores["added_precision"], scores["added"]) == (0.75, 0.5, 2)
    assert math.isnan(post_scores(seeded, on_topic, seeded)["added_precision"])


def test_hashtags_are_judged_at_the_stated_bounds():
    counts = {"#eighty": (4, 1), "#twenty": (1, 4), "#under": (1, 5), "#two": (2, 0), "#seed": (3, 0)}
    archive = archive_of([tag for tag, each in counts.items() for _ in range(sum(each))])
    on_topic = np.array([n < on for on, off in counts.values() for n in range(on + off)])
    tags = ["#eighty", "#twenty", "#under", "#two", "#absent"]
    verdicts = judge_terms(archive, tags, on_topic)["verdict"]
    assert list(verdicts) == ["relevant", "neutral", "irrelevant", "unlabelled", "unlabelled"]
    scores = hashtag_scores(archive, tags, on_topic, archive.mask("#seed"), top=3)
    assert scores == {"relevant": 1, "neutral": 1, "irrelevant": 1, "reach": 6 / 8}
    assert hashtag_scores(archive, [], on_topic, archive.mask("#seed"))["reach"] == 0
    assert hashtag_scores(archive, ["#two"], on_topic, archive.mask("#seed"))["neutral"] == 1
    assert hashtag_scores(archive, ["#two"], on_topic, archive.mask("#seed"), judged=on_topic)["neutral"] == 0


def test_no_filter_is_scored_without_a_post_to_find():
    yes, no = np.ones(2, bool), np.zeros(2, bool)
    assert filter_scores(no, yes) == {"precision": 0, "recall": 0, "f1": 0}
    for matched, wanted in [(no, no), (yes, no), (no[:0], no[:0])]:
        assert np.isnan(list(filter_scores(matched, wanted).values())).all()


def test_a_retweet_is_a_copy():
    texts = ["River is up https://example.org/a", "RT @ann: river is UP", "River is down"]
    original, retweet, other = copy_keys(archive_of(texts).tokens())
    assert original == retweet != other


@pytest.mark.parametrize(
    ("gamma", "peer"), [(None, MultinomialNB()), (1, SVC(kernel="poly", degree=2, gamma=1))]
)
def test_cross_validation_agrees_with_scikit_learn(gamma, peer):
    corpus = torhid.datasets.sample_corpus().take(np.arange(0, 20_000, 40))
    counts, wanted, keys = (
        corpus.archive.tokens().counts(),
        corpus.on_topic("preterm"),
        copy_keys(corpus.archive.tokens()),
    )
    folds = PredefinedSplit(np.unique(shuffle_keys(keys, 0), return_inverse=True)[1] % 3)
    expected = filter_scores(cross_val_predict(peer, counts, wanted, cv=folds), wanted)
    assert expected["f1"] > 0
    assert cross_validate(counts, {"a": wanted}, keys, gamma, 3).to_dict("records") == [
        {"class": "a"} | expected
    ]
