"""The words, hashtags and phrases that a reader would describe posts by, and which set some posts apart."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from torhid.names import outside_names
from torhid.text import UNSPACED, is_fragment
from torhid.tokens import Floats, Mask, Rows, Tokens
from torhid.wording import function_words, written_forms

_LEAST_POSTS = 3
# A phrase is this share of its first word's uses, times that of its last.
_BINDING = 0.04
# A word that is in one phrase this often is listed as that phrase.
_PIECE = 0.6
# A stop word is a subject if it is a hashtag this often, as #fire may be.
_TAGGED = 0.1
_PRIOR_POSTS = 25
# Words that open with so many of the same letters are forms of one word.
_STEM = 5
_POSTS_SPELLED = 5_000


@dataclass(frozen=True, eq=False)
class Terms:
    """Which posts `hold` each term. A word and its hashtag are one term, `shown` in its commoner form.

    No term comes from a mention, an address or a link, so none names an account.
    """

    words: list[str]
    shown: list[str]
    is_tagged: Mask
    hold: csc_array

    @classmethod
    def of(cls, posts: pl.DataFrame, unlisted: Collection[str]) -> Terms:
        """Find the terms of posts, from their `text` and `tags`. Those `unlisted` are left out."""
        texts = outside_names(posts["text"])
        uses = _uses(Tokens.of(texts, posts["tags"]))
        found = pl.concat([uses.filter("fit").select("post", "tagged", term="word"), *_phrases(uses)])
        terms = found.group_by("term").agg(pl.col("post").unique(), pl.col("tagged").mean())
        terms = terms.filter(~pl.col("term").is_in(list(unlisted)))
        terms = _without_pieces(terms.filter(pl.col("post").list.len() >= _LEAST_POSTS)).sort("term")
        starts = np.concatenate([[0], terms["post"].list.len().cum_sum()]).astype(int)
        rows = terms["post"].list.sort().explode().drop_nulls().to_numpy()
        forms = dict(written_forms(texts.head(_POSTS_SPELLED)).select("token", "shown").iter_rows())
        shown = [
            " ".join(forms.get(word, word) for word in ("#" * (tagged > 1 / 2) + term).split(" "))
            for term, tagged in terms.select("term", "tagged").iter_rows()
        ]
        hold = csc_array((np.ones(len(rows)), rows, starts), (len(posts), len(terms)))
        return cls(terms["term"].to_list(), shown, terms["tagged"].to_numpy() > 1 / 2, hold)

    def posts(self, among: Mask) -> Floats:
        """Count, among these posts, those with each term."""
        counts: Floats = self.hold.T @ among.astype(float)
        return counts

    def holders(self, term: int) -> Rows:
        """Return the sorted posts that have a term."""
        return np.asarray(self.hold.indices[self.hold.indptr[term] : self.hold.indptr[term + 1]])

    def varied(self, ranked: Iterable[int], limit: int) -> list[int]:
        """Take the first terms that repeat no word of an earlier one, in any of its forms."""
        chosen, said = list[int](), set[str]()
        for term in ranked:
            if len(chosen) == limit:
                break
            letters = None if self.is_tagged[term] else _STEM
            words = {word.removesuffix("s")[:letters] for word in self.words[term].split(" ")}
            if said.isdisjoint(words):
                chosen.append(int(term))
                said |= words
        return chosen


def log_odds(one: Floats, of_one: int, other: Floats, of_other: int) -> tuple[Floats, Floats]:
    """Compare how many of two sets' posts have each term: the log-odds ratio for `one`, and its error.

    This is the estimate of Monroe, Colaresi and Quinn, with a post as the unit and both sets together
    as the prior. It draws rare terms toward no difference.

    >>> ratio, error = log_odds(np.array([90.0, 3]), 1000, np.array([10.0, 0]), 1000)
    >>> (ratio / error > 1.96).tolist()
    [True, False]
    """
    usual = (one + other + 1 / 2) / (of_one + of_other + 1)
    ratio, variance = np.zeros(len(usual)), np.zeros(len(usual))
    for sign, counts, posts in ((1, one, of_one), (-1, other, of_other)):
        having = counts + _PRIOR_POSTS * usual
        lacking = posts - counts + _PRIOR_POSTS * (1 - usual)
        ratio += sign * np.log(having / lacking)
        variance += 1 / having + 1 / lacking
    return ratio, np.sqrt(variance)


def _uses(tokens: Tokens) -> pl.DataFrame:
    """List each use of a token in order: its `post`, its `word`, and if it is `tagged` or `fit` to list."""
    word, tagged = pl.col("word"), pl.col("tagged")
    bare = tokens.vocabulary.str.strip_prefix("#")
    kinds = pl.DataFrame(
        {"word": bare, "tagged": tokens.is_hashtag, "uses": np.bincount(tokens.codes, minlength=len(bare))}
    )
    is_subject = ((pl.col("uses") * tagged).sum() > _TAGGED * pl.col("uses").sum()).over("word")
    is_word = word.str.contains(r"\p{L}.|.\p{L}") & ~is_fragment(tokens.vocabulary)
    kinds = kinds.select(
        "word",
        "tagged",
        fit=is_word & (is_subject | ~word.is_in(function_words(tokens).implode())),
        spaced=~word.str.contains(UNSPACED) & word.str.contains(r"\w\w"),
        uses=pl.col("uses").sum().over("word"),
    )
    return kinds[tokens.codes].with_columns(post=np.repeat(np.arange(len(tokens)), tokens.lengths))


def _phrases(uses: pl.DataFrame) -> list[pl.DataFrame]:
    """Find the runs of two and three words that go together, such as "supreme court"."""
    fit, tagged, spaced, letters = (
        pl.col("fit"),
        pl.col("tagged"),
        pl.col("spaced"),
        pl.col("word").str.len_chars(),
    )
    found = []
    for last in (1, 2):
        # The stop lists hold words such as "new" and "fire", which may be one end of a tightly bound phrase.
        ends = (
            fit & fit.shift(-last),
            fit & (letters.shift(-last) > 3),
            (letters > 2) & fit.shift(-last) & (last == 1),
        )
        runs = uses.select(
            "post",
            term=pl.concat_str([pl.col("word").shift(-step) for step in range(last + 1)], separator=" "),
            needed=pl.col("uses")
            * pl.col("uses").shift(-last)
            * pl.when(ends[0]).then(_BINDING).otherwise(4 * _BINDING),
            whole=pl.all_horizontal(
                pl.col("post") == pl.col("post").shift(-last),
                pl.any_horizontal(ends),
                spaced & spaced.shift(-1) & spaced.shift(-last),
                ~(tagged & tagged.shift(-1)) & ~tagged.shift(-last),
            ),
        ).filter("whole")
        bound = runs.filter(pl.len().over("term").cast(float) ** 2 >= pl.col("needed"))
        found.append(bound.select("post", tagged=False, term="term"))
    return found


def _without_pieces(terms: pl.DataFrame) -> pl.DataFrame:
    """Drop each word or phrase that is mostly the start or end of one longer phrase."""
    counted = terms.select("term", posts=pl.col("post").list.len(), words=pl.col("term").str.split(" "))
    words = pl.col("words")
    ends = [words.list.head(size).list.join(" ") for size in (1, 2)] + [
        words.list.tail(size).list.join(" ") for size in (1, 2)
    ]
    pieces = counted.select("posts", whole="term", term=pl.concat_list(ends)).explode("term")
    pieces = pieces.filter(pl.col("term") != pl.col("whole")).join(counted, on="term", suffix="_alone")
    return terms.join(pieces.filter(pl.col("posts") >= _PIECE * pl.col("posts_alone")), on="term", how="anti")
