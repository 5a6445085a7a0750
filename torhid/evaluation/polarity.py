"""The polarity of posts (Figueiredo 2018, 7.3), and how far a comparison of two rivals can be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from torhid import datasets
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.tokens import Floats, Tokens

if TYPE_CHECKING:
    import pandas as pd

#: The score that a person's label stands for.
SIGNS = {"positive": 1, "neutral": 0, "negative": -1}
_PRAISE = """amazing best brilliant excited fantastic fun good gorgeous great impressive incredible love
lovely masterpiece stunning wins"""
_BLAME = """awful bad boring confusing disappointed disappointing dull hate mess slow terrible waste worst
cry death devil evil fallout"""
#: Stands in for bing offline. Like bing, it takes some games' titles for opinions.
INVENTED_LEXICON = dict.fromkeys(_PRAISE.split(), 1) | dict.fromkeys(_BLAME.split(), -1)
#: VADER's authors call a compound score nearer to 0 than this neutral.
VADER_NEUTRAL = 0.05
RESAMPLES = 2_000


def polarity(posts: Archive, lexicon: str = "bing", ignore: Sequence[str] = ()) -> Floats:
    """Score each post: above 0 is positive, below 0 negative.

    Parameters
    ----------
    posts : Archive
    lexicon : {"bing", "vader", "invented"}
        bing adds 1 for each positive word or hashtag and takes 1 for each negative one. VADER gives its
        compound score, from -1 to 1, and knows of negation and emphasis. Both read English only.
    ignore : list of str
        Words to take out of the lexicon, such as names.

    Examples
    --------
    >>> posts = Archive.of(pl.DataFrame({"id": ["1"], "text": ["Devil May Cry looks great #love"]}))
    >>> polarity(posts, "invented"), polarity(posts, "invented", ignore=["Devil", "cry"])
    (array([0.]), array([2.]))
    """
    ignored = set(Tokens.of(pl.Series([" ".join(map(str, ignore))])).vocabulary.str.strip_prefix("#"))
    if lexicon == "vader":
        return _vader(posts, ignored)
    if lexicon not in ("bing", "invented"):
        raise TorhidError(f"There is no lexicon {lexicon!r}. Choose from bing, vader and invented.")
    scores = datasets.opinion_lexicon() if lexicon == "bing" else INVENTED_LEXICON
    return _word_sums(posts, {word: score for word, score in scores.items() if word not in ignored})


def _word_sums(posts: Archive, lexicon: Mapping[str, int]) -> Floats:
    tokens = posts.tokens()
    words = tokens.vocabulary.str.strip_prefix("#")
    scores = words.replace_strict(lexicon, default=0).to_numpy()[tokens.codes]
    rows = np.repeat(np.arange(len(tokens)), tokens.lengths)
    # "won't" is cut into "won" and "t", and is no victory.
    scores[:-1][(tokens.vocabulary == "t").to_numpy()[tokens.codes[1:]] & (rows[:-1] == rows[1:])] = 0
    return np.bincount(rows, scores, len(tokens)).astype(np.float64)


def _vader(posts: Archive, ignored: set[str]) -> Floats:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()
    analyser.lexicon = {word: score for word, score in analyser.lexicon.items() if word not in ignored}
    texts = posts.read(["text"])["text"].fill_null("")
    compound = {text: analyser.polarity_scores(text)["compound"] for text in texts.unique()}
    scores = np.array([compound[text] for text in texts], np.float64)
    return np.where(np.abs(scores) < VADER_NEUTRAL, 0, scores)


def balance(scored: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Sum up the `score` of each group of posts.

    `positive` and `negative` are the sums of the positive and the negative scores, `positive_share` is the
    first's share of both, and the columns that end in ``posts`` count posts.
    """
    score = scored["score"]
    parts = scored[list(by)].assign(
        posts=1,
        positive_posts=score > 0,
        neutral_posts=score == 0,
        negative_posts=score < 0,
        positive=score.clip(lower=0),
        negative=score.clip(upper=0).abs(),
    )
    sums = parts.groupby(list(by), sort=False).sum().reset_index()
    return sums.assign(positive_share=sums["positive"] / (sums["positive"] + sums["negative"]))


def agreement(scores: Floats, people: Floats) -> dict[str, float]:
    """Compare the signs of a lexicon's scores with people's, on the posts where those are not NaN.

    `majority` is the accuracy of always giving people's commonest label. `accuracy_when_polar` is the
    accuracy on the posts that neither found neutral.
    """
    from sklearn.metrics import cohen_kappa_score

    labelled = ~np.isnan(people)
    ours, theirs = np.sign(scores[labelled]), np.sign(people[labelled])
    polar = ours * theirs != 0
    return {
        "posts": len(theirs),
        "accuracy": float((ours == theirs).mean()),
        "majority": float(np.unique_counts(theirs).counts.max() / len(theirs)),
        "kappa": float(cohen_kappa_score(ours, theirs)),
        "accuracy_when_polar": float((ours == theirs)[polar].mean()) if polar.any() else np.nan,
    }


def lead(
    first: pd.DataFrame, second: pd.DataFrame, random_state: int = 0, min_opinions: int = 1
) -> dict[str, float]:
    """Give the first rival's `positive_share` less the second's, with a 95% bootstrap interval.

    Both tables have a `score` and a `wording` for each post. Posts with the same wording are resampled as
    one, within a rival and across the two, since a hundred retweets are not a hundred opinions. The interval
    covers sampling alone, and not a lexicon's mistakes. `first_opinions` and `second_opinions` count the
    wordings that are not neutral, and with fewer than `min_opinions` the lead is NaN.
    """
    sums = [
        balance(posts, ["wording"]).set_index("wording")[["positive", "negative"]]
        for posts in (first, second)
    ]
    wordings = sums[0].join(sums[1].add_suffix("2"), how="outer").fillna(0).to_numpy(np.float64)
    generator = np.random.default_rng(random_state)
    draws = (generator.integers(len(wordings), size=len(wordings)) for _ in range(RESAMPLES))
    resampled = np.array([np.bincount(draw, minlength=len(wordings)) @ wordings for draw in draws])
    # A rival with so few opinions that a resample has none gets no interval.
    low, high = np.quantile(_difference(resampled), [0.025, 0.975])
    found = {"lead": float(_difference(wordings.sum(axis=0))), "low": float(low), "high": float(high)}
    opinions = [int(each.any(axis=1).sum()) for each in sums]
    if min(opinions) < min_opinions:
        found = dict.fromkeys(found, np.nan)
    return found | {"first_opinions": opinions[0], "second_opinions": opinions[1]}


def _difference(sums: Floats) -> Any:
    positive, negative = sums[..., ::2], sums[..., 1::2]
    with np.errstate(invalid="ignore"):
        shares = positive / (positive + negative)
    return shares[..., 0] - shares[..., 1]
