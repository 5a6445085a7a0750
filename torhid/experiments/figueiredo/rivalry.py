"""The posts that Figueiredo's case study (2018, chapter 7) collects about two rivals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from torhid.archive import Archive
from torhid.copies import copy_keys
from torhid.datasets import Corpus
from torhid.errors import TorhidError
from torhid.evaluation.polarity import SIGNS, balance, polarity
from torhid.expansion import Topic
from torhid.experiments.judges import label_column
from torhid.experiments.parameters import listed
from torhid.labels import UNSURE, Task, exists
from torhid.labels.scheme import spelling
from torhid.meaning.encoder import prose
from torhid.query import parse
from torhid.stop_words import stop_words

#: A word in fewer differently worded posts than this could identify one of them.
MIN_CLOUD_POSTS = 3


@dataclass(frozen=True, eq=False)
class Window:
    """One rival's stretch of time, in which one dataset is collected.

    Attributes
    ----------
    name : {"live", "last day", "all"}
    posts : Archive
        Every post of that time.
    rival : str
        The other seed. Its posts are left out of every dataset, since an opinion in them may be about either.
    remove : list of str
        Hashtags that are not searched, even if the network has them.
    """

    seed: str
    name: str
    posts: Archive
    rival: str
    remove: Sequence[str]

    @property
    def title(self) -> str:
        return self.seed if self.name == "all" else f"{self.seed}, {self.name}"

    @cached_property
    def unwanted(self) -> set[str]:
        """The folded hashtags that say nothing of this rival alone."""
        terms = parse([self.rival, *self.remove]).terms()
        return {"#" + term.text.removeprefix("#") for term in terms}

    def hashtags(self, topic: Topic) -> list[str]:
        """List the topic's hashtags that are to be searched."""
        return [tag for tag in topic.hashtags["hashtag"] if tag not in self.unwanted]

    def search(self, queries: Sequence[str], limit: int | None) -> list[str]:
        """Return the ids of the newest `limit` posts of each query."""
        found = (self.posts.search(f"({query}) -({self.rival})", limit) for query in queries)
        return list(dict.fromkeys(post for posts in found for post in posts.read(["id"])["id"]))


def windows(archive: Archive, seeds: Sequence[str], live: Any, last: Any, remove: Any) -> list[Window]:
    """Give two seeds their own `live` windows and the shared `last` one; with neither, the whole archive."""
    if not _is_pair(seeds) or parse(seeds[0]) == parse(seeds[1]):
        raise TorhidError('`seeds` must be two rivals, like ["#XboxE3", "#PlayStationE3"].')
    if live is not None and not (_is_pair(live) and all(map(_is_pair, live))):
        raise TorhidError("`live` must hold a [since, until] pair of times for each of the two seeds.")
    if last is not None and not _is_pair(last):
        raise TorhidError("`last` must be one [since, until] pair of times.")
    if remove and not (_is_pair(remove) and all(isinstance(each, list) for each in remove)):
        raise TorhidError(
            '`remove` must hold a list of hashtags for each of the two seeds, like [["#E3"], []].'
        )
    found = []
    for seed, rival, own, tags in zip(
        seeds, seeds[::-1], live or [None] * 2, remove or [[]] * 2, strict=True
    ):
        if not archive.count(seed):
            raise TorhidError(f"No post has {seed}. Set `seeds` to two rivals that these posts name.")
        spans = {name: span for name, span in (("live", own), ("last day", last)) if span}
        for name, span in (spans or {"all": ()}).items():
            window = Window(seed, name, archive.between(*span), rival, listed(tags))
            if not window.search([seed], 1):
                advice = "Check the times, or set `live` and `last` to None" if span else "Check `seeds`"
                raise TorhidError(f"No post is found for {window.title}. {advice}.")
            found.append(window)
    return found


def _is_pair(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2


def opinion_words_in(names: Sequence[str], lexicons: Sequence[str]) -> list[str]:
    """List the words of the rivals' names that a lexicon would take for opinions.

    A hashtag may run its words together, so the beginning and the end of each word count too.

    >>> opinion_words_in(["#EvilCorp", "#deadlydevil2018", "#slovenia"], ["invented"])
    ['devil', 'evil']
    """
    words = set(prose(pl.Series(names)).str.to_lowercase().str.extract_all(r"\p{L}+").explode().drop_nulls())
    words |= {end for word in words for size in range(4, len(word)) for end in (word[:size], word[-size:])}
    alone = Archive.of(pl.DataFrame({"text": sorted(words)}, {"text": pl.String}).with_row_index("id"))
    scored = np.any([polarity(alone, lexicon) for lexicon in lexicons], axis=0)
    return alone.read(["text"])["text"].filter(scored).to_list()


def verdict(lead: Mapping[str, Any], seeds: Sequence[str]) -> str:
    """Put a `polarity.lead` into words, or say what was too small for one."""
    opinions, seed = min(zip((lead["first_opinions"], lead["second_opinions"]), seeds, strict=True))
    if np.isnan(lead["low"]):
        return f"too few opinions to tell: {seed} has {opinions}, with retweets counted once"
    ahead = seeds[0] if lead["low"] > 0 else seeds[1] if lead["high"] < 0 else None
    points = "{} points, from {} to {}".format(*(_points(lead[name]) for name in ("lead", "low", "high")))
    return f"{ahead} leads ({points})" if ahead else f"no clear lead ({points})"


def _points(share: float) -> str:
    """Write a share as whole points, or with a decimal near zero, where its sign decides the verdict.

    >>> _points(0.123), _points(-0.0026)
    ('+12', '-0.3')
    """
    return f"{100 * share:+.{int(abs(share) <= 0.005)}f}"


def cloud_words(posts: Archive, size: int = 60) -> pd.DataFrame:
    """Count the commonest words and hashtags, once for a post and its retweets.

    Stop words, numbers, rare words and names that are mostly used as handles are left out.
    """
    tokens, word = posts.tokens(), pl.col("word")
    used = pl.DataFrame({"word": tokens.lists(), "wording": copy_keys(tokens)}).explode("word").unique()
    counts = used.group_by("word").agg(posts=pl.len())
    name = word.str.strip_chars_start("#@")
    as_handle = (pl.col("posts") * word.str.starts_with("@")).sum().over(name) / pl.col("posts").sum().over(
        name
    )
    shown = counts.filter(
        word.str.contains(r"^#?\p{L}.") & ~word.is_in(stop_words(tokens)) & (as_handle < 0.5),
        pl.col("posts") >= MIN_CLOUD_POSTS,
    )
    return shown.sort("posts", "word", descending=[True, False]).head(size).to_pandas()


def extremes(scored: pd.DataFrame, window: Window, min_opinions: int) -> pd.DataFrame:
    """Return the `balance` of the hashtags with the highest and the lowest `positive_share`.

    `scored` has each post's `hashtags` and `score`. A hashtag needs `min_opinions` posts with an opinion.
    """
    tagged = scored.explode("hashtags").dropna(subset="hashtags")
    table = balance(tagged.assign(term="#" + tagged["hashtags"].astype(str)), ["term"])
    seeds = {"#" + term.text.removeprefix("#") for term in parse(window.seed).terms()}
    enough = table["posts"] - table["neutral_posts"] >= min_opinions
    ranked = table[enough & ~table["term"].isin(seeds | window.unwanted)].sort_values(
        ["positive_share", "posts", "term"], ascending=[False, False, True]
    )
    return ranked.iloc[[0, -1]].assign(role=["best", "worst"]) if len(ranked) > 1 else ranked[:0]


def people_scores(archive: Archive, corpus: Corpus | None, labels: str | None) -> pd.Series[float]:
    """Return people's sentiment labels as scores by post id: a task's or a column's, else the corpus's."""
    ids, said = archive.read(["id"])["id"], dict[str, str | None]()
    if labels and not exists(labels):
        said = dict(zip(ids, label_column(archive, labels), strict=True))
    elif labels:
        said = {post: spelling(label) for post, label in Task(labels).settled(archive).items()}
    elif corpus and "sentiment" in corpus.labels.columns:
        said = dict(zip(ids, corpus.labels["sentiment"], strict=True))
    known = {post: label for post, label in said.items() if label and label != UNSURE}
    if labels and not (known and set(known.values()) <= SIGNS.keys()):
        raise TorhidError(f"{labels} must label posts as {', '.join(SIGNS)}, and no other way.")
    return pd.Series({post: SIGNS[label] for post, label in known.items()}, dtype=float)


def subset(archive: Archive, ids: Iterable[str]) -> Archive:
    """Return these posts, in the archive's order."""
    return archive.take(np.array(sorted(archive.rows_of(ids).values()), np.intp))
