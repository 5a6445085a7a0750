"""Ranking a topic's hashtags, keywords and phrases from its kept posts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.sparse import csr_array

from torhid.meaning import Encoder
from torhid.methods.auto import specificity
from torhid.methods.auto.lexicon import binary, incidence, positions, stems
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import SATURATED
from torhid.query import Query, matched_tokens
from torhid.text import UNSPACED
from torhid.tokens import Floats, Mask, Rows

_MOST_JUDGED = 500


@dataclass(frozen=True, eq=False)
class Lists:
    """The tables of terms for the `kept` posts of a sample, of which some are `seeded`."""

    sample: Sample
    subject: Floats
    kept: Mask
    seeded: Mask
    core: Query
    encoder: Encoder | None
    settings: AutoSettings

    @cached_property
    def is_collected(self) -> bool:
        """Whether so few other posts are at hand that they cannot show which terms are the topic's own."""
        return bool(np.average(self.kept & self.sample.core, weights=self.sample.copies) > SATURATED)

    def hashtags(self) -> pl.DataFrame:
        """List the topic's hashtags, each with its `relation` to the seed."""
        settings = self.settings
        spelled = pl.col("term").is_in(matched_tokens(self.core))
        # A few posts prove little, so a rare hashtag must have all of them kept.
        needed = pl.when(pl.col("voices") >= settings.few_posts).then(settings.belongs).otherwise(1 - 1e-9)
        belongs = self._is_specific if self.is_collected else pl.col("share") >= needed
        table = self._hashtags.filter(belongs | spelled).head(2 * settings.hashtags)
        widespread = pl.col("kept") >= settings.widespread * self.sample.once[self.kept].sum()
        relation = (
            pl.when(spelled)
            .then(pl.lit("same topic"))
            .when(self._is_plain_word(table["term"]))
            .then(pl.lit("related"))
            .when(widespread)
            .then(pl.lit("same topic"))
            .otherwise(pl.lit("narrower"))
        )
        return _ranked(table.with_columns(relation=relation), "relation")

    def broader(self) -> pl.DataFrame:
        """List the hashtags that go with the seed but are mostly used for other things, commonest first."""
        wide = self._hashtags.filter(
            pl.col("specificity") < 1 / 2 if self.is_collected else pl.col("share") < self.settings.broader,
            pl.col("with_seed") >= self.settings.least_voices,
            ~pl.col("term").is_in(matched_tokens(self.core)),
        )
        wide = wide.with_columns(merit=pl.col("kept"), relation=pl.lit("broader"))
        return _ranked(wide, "relation").head(self.settings.most_broader)

    def keywords(self) -> pl.DataFrame:
        """List the topic's words and phrases. As in a query, a word matches its hashtag too."""
        sample, settings = self.sample, self.settings
        tokens = sample.tokens
        words = tokens.vocabulary.filter(tokens.vocabulary.str.contains(r"^[\p{L}\p{Nd}]*\p{L}")).sort()
        subject = np.append(self.subject, 0)[positions(stems(words), sample.lexicon.names)]
        word_at = positions(tokens.vocabulary.str.strip_prefix("#"), words)[tokens.codes]
        post_at = np.repeat(np.arange(len(sample)), tokens.lengths)
        on_topic = ~tokens.is_hashtag[tokens.codes] & (word_at >= 0) & self.kept[post_at]
        uses = np.bincount(word_at[on_topic], minlength=len(words))
        listable = np.append((subject > 0) & (uses >= settings.least_voices), False)[word_at]
        single = self._measured(
            words, incidence(post_at[listable], word_at[listable], (len(sample), len(words)))
        )
        index = single["index"].to_numpy()
        # A word that is nearly always a hashtag is listed among those.
        single = single.with_columns(subject=subject[index])
        single = single.filter(uses[index] >= single["voices"].to_numpy() / 4)
        spaced = np.append(~words.str.contains(UNSPACED).to_numpy(), False)[word_at]
        phrases = [
            self._phrases(words, subject, uses, np.where(spaced, word_at, -1), post_at, on_topic, length)
            for length in (2, 3)
        ]
        table = pl.concat([single, *phrases]).filter(
            pl.col("share") >= settings.describes,
            pl.col("voices") >= settings.least_posts - 1,
            # A lone letter is what an apostrophe left.
            ~pl.col("term").str.contains(r" \p{L} "),
        )
        # What best tells the topic's posts from the others is in many of them, and in few of the others.
        merit = pl.col("sure") ** 2 * pl.col("kept").sqrt() * pl.col("subject") ** settings.subject_power
        table = table.with_columns(merit=merit).sort("merit", "term", descending=[True, False])
        least = settings.least_coverage * sample.once[self.kept].sum()
        table = _without_pieces(table.filter(pl.col("kept") >= least).head(4 * settings.keywords))
        if self.is_collected:
            table = self._by_specificity(table).filter(self._is_specific | ~pl.col("term").str.contains(" "))
        return _ranked(table)

    def _phrases(
        self,
        words: pl.Series,
        subject: Floats,
        uses: Rows,
        word_at: Rows,
        post_at: Rows,
        on_topic: Mask,
        length: int,
    ) -> pl.DataFrame:
        """Measure the runs of words that are a fair part of their words' uses. "The flood" is not."""
        starts = np.arange(max(len(word_at) - length + 1, 0))
        opens = np.append((subject > 0) & (uses > 0), False)[word_at]
        starts = starts[opens[starts] & (post_at[starts] == post_at[starts + length - 1])]
        runs = word_at[starts[:, None] + np.arange(length)]
        whole = (runs >= 0).all(axis=1) & (uses[runs] > 0).all(axis=1) & (subject[runs[:, -1]] > 0)
        starts, shape = starts[whole], (len(words) + 1,) * length
        codes = np.ravel_multi_index(tuple(runs[whole].T), shape)
        found, counts = np.unique(codes[on_topic[starts] & on_topic[starts + length - 1]], return_counts=True)
        parts = np.column_stack(np.unravel_index(found, shape))
        ends = parts[:, [0, -1]]
        bound = counts**2 >= self.settings.binding * uses[ends].prod(axis=1)
        bound &= counts >= self.settings.least_uses
        found, parts, ends = found[bound], parts[bound], ends[bound]
        listed = np.isin(codes, found)
        holders = incidence(
            post_at[starts[listed]], np.searchsorted(found, codes[listed]), (len(self.sample), len(found))
        )
        spelled = pl.Series(words.to_numpy()[parts].tolist(), dtype=pl.List(pl.String))
        table = self._measured(spelled.list.join(" "), holders)
        return table.with_columns(subject=subject[ends].max(axis=1)[table["index"].to_numpy()])

    @cached_property
    def _hashtags(self) -> pl.DataFrame:
        tokens = self.sample.tokens
        tags = np.flatnonzero(tokens.is_hashtag)
        table = self._measured(tokens.vocabulary.gather(tags), binary(tokens.counts()[:, tags]))
        adds = (pl.col("new") + pl.col("kept") / 4).log1p()
        table = table.with_columns(merit=pl.col("sure") ** 4 * adds)
        if self.is_collected:
            table = self._by_specificity(table.top_k(_MOST_JUDGED, by=["voices", "term"]))
        return table.sort("merit", "term", descending=[True, False])

    @property
    def _is_specific(self) -> pl.Expr:
        return pl.col("specificity") >= self.settings.specific

    def _by_specificity(self, table: pl.DataFrame) -> pl.DataFrame:
        chances = specificity.estimate(self.signs(table), self.settings)
        # Of two terms that are as specific, the commoner will bring more posts.
        merit = chances**4 * np.log1p(table["kept"].to_numpy())
        return table.with_columns(merit=merit, specificity=chances.round(3))

    def signs(self, table: pl.DataFrame) -> pl.DataFrame:
        """Measure what tells the specific terms of a table from the generic ones."""
        return specificity.signs(table, self.sample, self.kept, self.subject > 0, self.encoder)

    def _measured(self, names: pl.Series, holders: csr_array) -> pl.DataFrame:
        """Describe the terms that several voices of the topic use. `holders` is posts by terms."""
        sample, kept, settings = self.sample, self.kept, self.settings
        voice = np.minimum(sample.voice, sample.once)
        sums = {
            "voices": voice * kept,
            "kept": sample.once * kept,
            "new": sample.once * (kept & ~self.seeded),
            "with_seed": voice * sample.core,
            "crowd": voice * kept * np.log(sample.hashtags.clip(1)),
            "kept_distinct": sample.weight * kept,
            "copies": sample.copies,
            "kept_copies": sample.copies * kept,
            "distinct": sample.weight,
        }
        totals = {name: holders.T @ each for name, each in sums.items()}
        table = pl.DataFrame({"term": names, **totals}).with_row_index()
        table = table.filter(
            pl.col("voices") >= settings.least_voices, pl.col("copies") >= settings.least_uses
        )
        if self._by_author is not None:
            authors = binary(self._by_author @ holders[:, table["index"].to_numpy()]).sum(axis=0)
            table = table.filter(authors >= settings.least_voices)
        # A viral post can make a term look pure, or impure, by itself.
        share = pl.min_horizontal(
            pl.col("kept_copies") / pl.col("copies"), pl.col("kept_distinct") / pl.col("distinct")
        )
        return table.with_columns(share=share, sure=share * (pl.col("voices") + 1) / (pl.col("voices") + 2))

    @cached_property
    def _by_author(self) -> csr_array | None:
        """Mark each author's kept posts, unless the archive is a few accounts' own, or names no authors."""
        authors, size = self.sample.posts["author"], len(self.sample)
        if authors.n_unique() < self.settings.few_posts:
            return None
        # Posts with no author count as different people.
        numbers = authors.rank("dense").fill_null(pl.Series(np.arange(size) + size + 1)).to_numpy()
        return incidence(numbers[self.kept], np.flatnonzero(self.kept), (2 * size + 1, size))

    def _is_plain_word(self, hashtags: pl.Series) -> pl.Series:
        """Say which hashtags are ordinary words, such as #news, which have a life outside any topic."""
        words = hashtags.str.strip_prefix("#")
        counted = self.sample.tokens.occurrences()
        as_word, as_tag = (
            each.replace_strict(counted["term"], counted["count"], default=0, return_dtype=pl.Int64)
            for each in (words, hashtags)
        )
        known = self.encoder.knows(words) if self.encoder else np.zeros(len(words), bool)
        return (2 * as_word >= as_tag) | pl.Series(known)


def _without_pieces(table: pl.DataFrame) -> pl.DataFrame:
    """Drop a word or phrase that is nearly always part of a longer phrase in the table."""
    terms = {f" {term} ": kept for term, kept in table.select("term", "kept").iter_rows()}
    phrases = {term: kept for term, kept in terms.items() if term.count(" ") > 2}
    is_piece = [
        any(term in phrase and term != phrase and posts >= 3 / 4 * kept for phrase, posts in phrases.items())
        for term, kept in terms.items()
    ]
    return table.filter(~pl.Series(is_piece, dtype=pl.Boolean))


def _ranked(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    score = (pl.col("merit") / pl.col("merit").max()).round(4)
    ordered = table.with_columns(score=score).sort("score", "term", descending=[True, False])
    return ordered.select("term", "score", *columns, cs.by_name("specificity", require_all=False))
