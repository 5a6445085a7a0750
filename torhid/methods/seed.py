"""The baseline that most studies use: the posts with the seed, and no others."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive, Part, Recording
from torhid.methods.contract import Finding, Method, Request, ranking
from torhid.methods.matching import QueryScorer
from torhid.methods.settings import Settings, setting
from torhid.query import And, Not, bare_names
from torhid.tokens import Rows


@dataclass(frozen=True)
class SeedSettings(Settings):
    """Settings of the `seed` baseline."""

    hashtags: int = setting(10, "Commonest hashtags of the seed's posts to list", low=0)
    seed_posts: int = setting(2_500, "Seed posts to ask a live source for", low=1)


def hashtag_counts(archive: Archive, rows: Rows) -> pl.DataFrame:
    """Give the `count` of these sorted rows that have each of the `hashtags`, commonest first."""
    counts = pl.concat(archive.map(_hashtag_counts, archive.split_rows(rows))).group_by("hashtags").sum()
    return counts.sort("count", "hashtags", descending=[True, False])


def _hashtag_counts(part: Part, rows: Rows) -> pl.DataFrame:
    return part.tokens.take(rows).hashtags().explode().drop_nulls().value_counts()


def companions(request: Request, archive: Archive, settings: SeedSettings) -> pl.DataFrame:
    """Rank the other hashtags of the seed's posts by the share of those posts that have them."""
    rows = np.flatnonzero(archive.mask(And.of([request.seed, Not(request.exclude)])))
    own = bare_names(request.seed, request.reject)
    counts = hashtag_counts(archive, rows).filter(~pl.col("hashtags").is_in(own)).head(settings.hashtags)
    return ranking(("#" + counts["hashtags"]).to_list(), (counts["count"] / len(rows)).to_list())


def _fit(request: Request, archive: Archive, settings: SeedSettings) -> Finding:
    return Finding(QueryScorer(request.seed), companions(request, archive, settings))


def _gather(request: Request, source: Recording, settings: SeedSettings) -> Finding:
    return _fit(request, source.search(request.seed, settings.seed_posts), settings)


METHOD = Method("seed", SeedSettings, _fit, QueryScorer.restore, _gather, learns=False)
