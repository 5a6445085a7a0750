import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from torhid import Archive, TorhidError
from torhid.evaluation.polarity import agreement, balance, lead, polarity


def archive(*texts):
    return Archive.of(pl.DataFrame({"id": list(map(str, range(len(texts)))), "text": texts}))


def opinions(scores, wordings=None):
    return pd.DataFrame({"score": scores, "wording": range(len(scores)) if wordings is None else wordings})


def test_each_word_and_hashtag_counts_but_no_handle_or_link():
    posts = archive("GREAT, great, #great", "@bad https://example.org/bad", "good but slow and dull", "")
    assert polarity(posts, "invented").tolist() == [3, 0, -1, 0]


@pytest.mark.usefixtures("real_data")
def test_bing_matches_words_as_written():
    posts = archive("We won", "t", "It won't load", "amazing disappointments", "Fallout is amazing")
    assert polarity(posts, "bing", ["#Fallout"]).tolist() == [1, 0, 0, 0, 1]


def test_vader_knows_negation_and_forgets_ignored_words():
    posts = archive("not good", "good", "Devil May Cry", "a table")
    assert np.sign(polarity(posts, "vader")).tolist() == [-1, 1, -1, 0]
    assert polarity(posts, "vader", ["Devil May Cry"])[2] == 0


def test_an_unknown_lexicon_is_refused():
    with pytest.raises(TorhidError, match="Choose from bing"):
        polarity(archive("good"), "afinn")


def test_a_balance_sums_scores_and_counts_posts():
    (row,) = balance(opinions([3, 0, -1, 0], ["a"] * 4), ["wording"]).itertuples()
    assert (row.positive, row.negative, row.positive_share) == (3, 1, 0.75)
    assert (row.posts, row.positive_posts, row.neutral_posts, row.negative_posts) == (4, 1, 2, 1)


def test_agreement_skips_unlabelled_posts():
    found = agreement(np.array([2, -1, 0, 1, 5.0]), np.array([1, -1, -1, -1, np.nan]))
    expected = {"posts": 4, "accuracy": 0.5, "majority": 0.75, "kappa": 3 / 11, "accuracy_when_polar": 2 / 3}
    assert found == pytest.approx(expected)


def test_the_interval_is_the_textbook_one_for_independent_posts():
    first, second = opinions([1] * 700 + [-1] * 300), opinions([1, -1] * 500, range(1_000, 2_000))
    margin = 1.96 * np.sqrt((0.7 * 0.3 + 0.5 * 0.5) / 1_000)
    expected = {"lead": 0.2, "low": 0.2 - margin, "high": 0.2 + margin}
    expected |= {"first_opinions": 1_000, "second_opinions": 1_000}
    assert lead(first, second) == pytest.approx(expected, abs=0.004)


def test_retweets_do_not_narrow_the_interval():
    first, second = opinions([1, 1, -1] * 10), opinions([1, -1] * 15, range(100, 130))
    assert lead(pd.concat([first] * 50), pd.concat([second] * 50)) == pytest.approx(lead(first, second))


@pytest.mark.parametrize("scores", [[], [0, 0], [1] * 9 + [0]])
def test_a_rival_with_too_few_opinions_has_no_lead(scores):
    found = lead(opinions([1, -1] * 20), opinions(scores), min_opinions=10)
    assert np.isnan([found["lead"], found["low"], found["high"]]).all()
    assert found["second_opinions"] == sum(scores)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from([-2, -1, 1, 3]), min_size=30, max_size=40)] * 2)
@pytest.mark.slow
def test_swapping_the_rivals_mirrors_the_lead(one, other):
    ahead, behind = lead(opinions(one), opinions(other)), lead(opinions(other), opinions(one))
    assert (ahead["lead"], ahead["low"]) == pytest.approx((-behind["lead"], -behind["high"]))
