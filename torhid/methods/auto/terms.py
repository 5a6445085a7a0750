"""Ranking a topic's hashtags, keywords and phrases from its scored posts."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from stopwordsiso import langs, stopwords

from torhid.methods.auto.lexicon import Floats, binary, incidence, positions, stems
from torhid.methods.auto.pool import Pool
from torhid.methods.auto.salience import focus
from torhid.text import UNSPACED, is_fragment

_MIN_VOICES = 2
_MIN_POSTS = 3
# With fewer authors, the column is a placeholder or the archive is a few accounts' own posts.
_MANY_AUTHORS = 20
# A term belongs if this share of its posts is on topic, and is broader than the topic below `_BROADER`.
_BELONGS = 0.8
_BROADER = 0.3
_SAME_TOPIC_SHARE = 0.02
_SAME_TOPIC_FOCUS = 0.25
_BROADER_LISTED = 15
_NAMELIKE = 0.1


def measure(pool: Pool, names: pl.Series, holders: csr_array, scores: Floats) -> pl.DataFrame:
    """Describe the terms that several voices of the topic use. `holders` is posts by terms."""
    kept = scores >= 0.5
    sums = {
        "voices": pool.voice * kept,
        "kept": pool.weight * kept,
        "new": pool.weight * (kept & ~pool.seeded),
        "with_seed": pool.voice * pool.seeded,
        "copies": pool.copies,
        "on_topic": pool.copies * scores,
        "distinct": pool.weight,
        "once": pool.weight * scores,
    }
    table = pl.DataFrame(
        {"term": names, **{name: holders.T @ each for name, each in sums.items()}}
    ).with_row_index()
    table = table.filter(pl.col("voices") >= _MIN_VOICES, pl.col("copies") >= _MIN_POSTS)
    if pool.posts["author"].n_unique() >= _MANY_AUTHORS:
        # Posts with no author count as different people.
        author = pool.posts["author"].rank("dense").fill_null(pl.Series(np.arange(len(pool)) + len(pool) + 1))
        by_author = incidence(author.to_numpy()[kept], np.flatnonzero(kept), (2 * len(pool) + 1, len(pool)))
        authors = binary(by_author @ holders[:, table["index"].to_numpy()]).sum(axis=0)
        table = table.filter(authors >= _MIN_VOICES)
    # A viral post can make a term look pure, or impure, by itself.
    share = pl.min_horizontal(pl.col("on_topic") / pl.col("copies"), pl.col("once") / pl.col("distinct"))
    sure = share * (pl.col("voices") + 1) / (pl.col("voices") + 2)
    adds = (pl.col("new") + pl.col("kept") / 4).log1p()
    return table.with_columns(share=share, merit=sure**4 * adds).sort(
        "merit", "term", descending=[True, False]
    )


def _ranked(table: pl.DataFrame, limit: int, *columns: str) -> pl.DataFrame:
    score = (pl.col("merit") / pl.col("merit").max()).round(4)
    return table.head(limit).select(
        "term", score.alias("score"), pl.col("share").round(3).alias("on_topic"), *columns
    )


def hashtag_table(pool: Pool, scores: Floats) -> tuple[pl.DataFrame, csr_array]:
    """Measure the hashtags, and say which posts hold each."""
    tags = np.flatnonzero(pool.tokens.is_hashtag)
    holders = binary(pool.tokens.counts()[:, tags])
    return measure(pool, pool.tokens.vocabulary.gather(tags), holders, scores), holders


def broader(table: pl.DataFrame) -> pl.DataFrame:
    """List the hashtags that go with the seed but are mostly used for other things, commonest first."""
    wide = table.filter(pl.col("share") < _BROADER, pl.col("with_seed") >= _MIN_VOICES).with_columns(
        merit=pl.col("kept"), relation=pl.lit("broader")
    )
    return _ranked(wide.sort("merit", "term", descending=[True, False]), _BROADER_LISTED, "relation")


def hashtags(
    pool: Pool,
    table: pl.DataFrame,
    holders: csr_array,
    scores: Floats,
    salience: Floats,
    seeds: list[str],
    limit: int,
) -> pl.DataFrame:
    """List the topic's hashtags, each as the `same topic` or `narrower`."""
    table = table.filter(pl.col("share") >= _BELONGS).head(limit)
    kept = np.flatnonzero(scores >= 0.5)
    own = pool.lexicon.whole(table["term"]) + pool.lexicon.inner(table["term"])
    # A hashtag of the whole topic is widespread or named after it, and is used in the topic's usual words.
    weight = pool.total(pool.weight * (scores >= 0.5))
    leading = np.zeros(len(weight))
    leading[np.argsort(-weight * np.sqrt(salience), kind="stable")[:5]] = 1
    named = (binary(own) @ leading) * 2 > np.diff(own.indptr) - 1
    widespread = table["kept"].to_numpy() >= _SAME_TOPIC_SHARE * pool.weight[kept].sum()
    plain_words = np.flatnonzero(binary(pool.lexicon.whole(table["term"])).sum(axis=0) == 0)
    particular = focus(pool.written[kept][:, plain_words], holders[kept][:, table["index"].to_numpy()])
    # A plural or a longer spelling of the seed, or of a widespread hashtag, is that hashtag again.
    main = stems(pl.Series([*seeds, *table["term"].filter(widespread)]))
    respelled = [
        any(name.startswith(other) and len(name) <= len(other) + 2 for other in main)
        for name in stems(table["term"])
    ]
    same = np.array(respelled, bool) | (named | widespread) & (particular < _SAME_TOPIC_FOCUS)
    return _ranked(table.with_columns(relation=np.where(same, "same topic", "narrower")), limit, "relation")


def keywords(pool: Pool, scores: Floats, likeness: Floats, limit: int) -> pl.DataFrame:
    """List the topic's words and two-word phrases. As in a query, a word matches its hashtag too."""
    tokens = pool.tokens
    bare = tokens.vocabulary.str.strip_prefix("#")
    words = tokens.vocabulary.filter(tokens.vocabulary.str.contains(r"^[\p{L}\p{Nd}]*\p{L}")).sort()
    word_at = positions(bare, words)[tokens.codes]
    post_at = np.repeat(np.arange(len(pool)), tokens.lengths)
    written_plain = ~tokens.is_hashtag[tokens.codes] & (word_at >= 0)
    subject = np.append(likeness, 0)[positions(stems(words), pool.lexicon.names)]
    # Function words of any language are no keywords, unless people make hashtags or names of them here.
    subject[words.is_in(list(stopwords(langs()))).to_numpy() & (subject < _NAMELIKE)] = 0
    subject[is_fragment(words).to_numpy()] = 0
    on_topic = written_plain & (scores >= 0.5)[post_at]
    plain_uses = np.bincount(word_at[on_topic], minlength=len(words))
    single = measure(
        pool, words, incidence(post_at[word_at >= 0], word_at[word_at >= 0], (len(pool), len(words))), scores
    )
    index = single["index"].to_numpy()
    single = single.with_columns(subject=subject[index]).filter(
        plain_uses[index] >= single["voices"].to_numpy() / 4
    )

    starts = np.flatnonzero((word_at[:-1] >= 0) & (word_at[1:] >= 0) & (post_at[:-1] == post_at[1:]))
    pair_at = word_at[starts] * len(words) + word_at[starts + 1]
    pairs, uses = np.unique(pair_at[on_topic[starts] & on_topic[starts + 1]], return_counts=True)
    first, second = np.divmod(pairs, len(words))
    # A phrase is a fair part of both its words' uses; "the flood" is not.
    bound = (uses >= _MIN_POSTS) & (uses**2 >= 0.03 * plain_uses[first] * plain_uses[second])
    bound &= ~words.str.contains(UNSPACED).to_numpy()[first]
    pairs, first, second = pairs[bound], first[bound], second[bound]
    listed = np.isin(pair_at, pairs)
    holders = incidence(
        post_at[starts[listed]], np.searchsorted(pairs, pair_at[listed]), (len(pool), len(pairs))
    )
    double = measure(pool, words.gather(first) + " " + words.gather(second), holders, scores)
    double = double.with_columns(
        subject=np.minimum(subject[first], subject[second])[double["index"].to_numpy()]
    )

    table = pl.concat([single, double]).filter(pl.col("share") >= _BELONGS, pl.col("subject") > 0)
    table = table.with_columns(pl.col("merit") * pl.col("subject") ** 0.15)
    return _ranked(table.sort("merit", "term", descending=[True, False]), limit)
