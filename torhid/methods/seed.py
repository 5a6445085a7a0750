"""The baseline that most studies use: the posts with the seed, and no others."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.methods.contract import Finding, Method, Request, ranking
from torhid.methods.matching import QueryScorer
from torhid.methods.settings import Settings, setting
from torhid.query import And, Not


@dataclass(frozen=True)
class SeedSettings(Settings):
    """Settings of the `seed` baseline."""

    hashtags: int = setting(10, "Commonest hashtags of the seed's posts to list", low=0)
    seed_posts: int = setting(2_500, "Seed posts to ask a live source for", low=1)


def companions(request: Request, source: Archive | Recording, settings: SeedSettings) -> pl.DataFrame:
    """Rank the other hashtags of the seed's posts by the share of those posts that have them."""
    wanted = And.of([request.seed, Not(request.exclude)])
    if isinstance(source, Archive):
        tokens = source.tokens(np.flatnonzero(source.mask(wanted)))
    else:
        found = source.search(request.seed, settings.seed_posts)
        tokens = found.tokens(np.flatnonzero(found.mask(wanted)))
    own = [term.text.removeprefix("#") for query in (request.seed, request.reject) for term in query.terms()]
    counts = (
        tokens.hashtags()
        .explode()
        .drop_nulls()
        .value_counts()
        .filter(~pl.col("hashtags").is_in(own))
        .sort("count", "hashtags", descending=[True, False])
        .head(settings.hashtags)
    )
    return ranking(("#" + counts["hashtags"]).to_list(), (counts["count"] / len(tokens)).to_list())


def _fit(request: Request, source: Archive | Recording, settings: SeedSettings) -> Finding:
    return Finding(QueryScorer(request.seed), companions(request, source, settings))


METHOD = Method(SeedSettings, _fit, QueryScorer.restore, learns=False)
