from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

from torhid.archive import Archive
from torhid.methods.vanderveen import keywords, noise
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.methods.vanderveen.svm import PolynomialSvm
from torhid.methods.vanderveen.volume import Density, seconds
from torhid.query import parse
from torhid.tokens import Tokens

START = datetime(2020, 1, 1, tzinfo=UTC)
DAY = 86_400


def posts(*texts):
    return Tokens.of(pl.Series(texts, dtype=pl.String))


def timed(offsets):
    times = pl.Series([START + timedelta(seconds=each) for each in offsets], dtype=pl.Datetime("us", "UTC"))
    return Archive.of(
        pl.DataFrame({"created_at": times}).with_row_index("id").with_columns(text=pl.lit("rain"))
    )


def random_texts(count, low, high, seed):
    random = np.random.default_rng(seed)
    return [
        " ".join(f"w{n}" for n in random.integers(low, high, random.integers(1, 9))) for _ in range(count)
    ]


def test_candidates_follow_rules_1_to_3_and_the_least_count():
    topic = posts(*["@ann https://example.org/a 2013 🌊 #flood river"] * 5, "rare")
    assert keywords.prob_fact(topic, posts("coffee"))["term"].to_list() == ["#flood", "river"]


def test_term_freq_drops_the_stop_words_of_the_posts_own_language():
    assert keywords.term_freq(posts("das Wasser und die Stadt, aber nicht der Hafen"), 1)[
        "term"
    ].to_list() == [
        "hafen",
        "stadt",
        "wasser",
    ]


def test_prob_fact_is_a_ratio_of_smoothed_probabilities():
    ranked = dict(keywords.prob_fact(posts("river river the"), posts("the the the coffee"), 1).rows())
    assert ranked == pytest.approx({"river": (3 / 6) / (1 / 7), "the": (2 / 6) / (4 / 7)})


def test_overlap_falls_back_on_the_given_order_and_is_at_most_one():
    amounts = {"term": list("abcde"), "with_seed": [None, 0, 0, 5, 9], "in_all": [None, 0, 4, 5, 3]}
    assert keywords.overlap(pl.DataFrame(amounts)).select("term", "score").rows() == [
        ("d", 1),
        ("e", 1),
        ("c", 0),
        ("a", 0),
        ("b", 0),
    ]


def test_algorithm_1_divides_nineteen_gaps_by_twenty():
    hourly = timed(range(0, 360 * DAY, 3_600))
    density = Density(START, START + timedelta(360))
    assert density.estimate(hourly, parse("rain")) == pytest.approx(len(hourly) * 20 / 19)


def test_algorithm_1_looks_back_past_the_start_of_a_period():
    density = Density(START, START + timedelta(4), moments=4, posts=3)
    # A post a day, and none on day 4, which still has the pace of the three before it.
    posts = timed([DAY // 2, DAY * 3 // 2, DAY * 5 // 2])
    assert density.estimate(posts, parse("rain")) == pytest.approx(1 + 2 / 1 + 3 / 2 + 3 / 2)


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(-50, 1_050), max_size=40))
def test_searching_gives_the_estimate_that_all_the_times_give(offsets):
    archive, density = timed(offsets), Density(START, START + timedelta(seconds=1_000), moments=4, posts=5)
    assert density.estimate(archive, parse("rain")) == pytest.approx(density.of_times(seconds(archive)))


def test_naive_bayes_learning_in_steps_agrees_with_scikit_learn():
    match, no_match, new = random_texts(30, 0, 25, 0), random_texts(60, 15, 50, 1), random_texts(40, 0, 60, 2)
    bayes = NaiveBayes.fit(posts(*match[:3]), posts(*no_match[:50]))
    bayes = bayes.updated(posts(*match[3:])).updated(posts(*no_match[50:]), match=False)
    words = CountVectorizer().fit(match + no_match)
    peer = MultinomialNB(class_prior=[61 / 92, 31 / 92]).fit(
        words.transform(match + no_match), [1] * 30 + [0] * 60
    )
    expected = np.diff(peer.predict_log_proba(words.transform([*new, ""]))).ravel()
    assert bayes.margins(posts(*new, "")) == pytest.approx(expected)


@pytest.mark.parametrize("kernel", [{"gamma": 0}, {"gamma": 1}, {"gamma": 0.5, "degree": 3, "coef0": 1}])
def test_the_svm_agrees_with_libsvm(kernel):
    match, no_match, new = random_texts(30, 0, 25, 0), random_texts(60, 15, 50, 1), random_texts(40, 0, 60, 2)
    words = CountVectorizer().fit(match + no_match)
    peer = SVC(kernel="poly", **{"degree": 2} | kernel | {"gamma": kernel["gamma"] or "auto"})
    peer.fit(words.transform(match + no_match), [1] * 30 + [0] * 60)
    svm = PolynomialSvm.fit(posts(*match), posts(*no_match), **kernel)
    assert svm.margins(posts(*new)) == pytest.approx(peer.decision_function(words.transform(new)))


def test_tallies_count_a_word_with_its_hashtag_and_add_up():
    batch = noise.tally(
        ["river", "#river"], posts("river river", "#river", "sea"), np.array([True, False, True])
    )
    assert noise.added_up([batch, batch]).rows() == [("river", 2, 2), ("#river", 0, 2)]
