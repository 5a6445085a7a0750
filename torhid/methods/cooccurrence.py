"""The baseline of hashtag tools: the seed and the hashtags seen beside it most often."""

from dataclasses import dataclass

from torhid.archive import Archive, Recording
from torhid.methods.contract import Finding, Method, Request
from torhid.methods.matching import QueryScorer
from torhid.methods.seed import SeedSettings, companions
from torhid.methods.settings import setting
from torhid.query import Or, Term


@dataclass(frozen=True)
class CooccurrenceSettings(SeedSettings):
    """Settings of the `cooccurrence` baseline."""

    hashtags: int = setting(10, "Commonest hashtags of the seed's posts, whose posts are all kept", low=0)
    posts_per_search: int = setting(250, "Posts to ask a live source for, for each of those hashtags", low=1)


def _fit(request: Request, archive: Archive, settings: CooccurrenceSettings) -> Finding:
    hashtags = companions(request, archive, settings)
    return Finding(QueryScorer(Or.of([request.seed, *map(Term.of, hashtags["term"])])), hashtags)


def _gather(request: Request, source: Recording, settings: CooccurrenceSettings) -> Finding:
    finding = _fit(request, source.search(request.seed, settings.seed_posts), settings)
    for hashtag in finding.hashtags["term"]:
        source.search(Term.of(hashtag), settings.posts_per_search)
    return finding


METHOD = Method("cooccurrence", CooccurrenceSettings, _fit, QueryScorer.restore, _gather, learns=False)
