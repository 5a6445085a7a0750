"""The baseline of a careful search: the seed, its plural, and the words or handle that join up to it."""

from collections.abc import Sequence

from torhid.archive import Archive, Recording
from torhid.methods.contract import Finding, Method, Request
from torhid.methods.matching import QueryScorer
from torhid.methods.seed import SeedSettings, companions
from torhid.methods.spellings import Spelling, find_spellings, respelled
from torhid.query import Query


def plain_search(archive: Archive, seed: Query, spellings: Sequence[Spelling] | None = None) -> Query:
    """Return the query for the seed in all its plain spellings, whatever their posts are about."""
    found = find_spellings(archive, seed) if spellings is None else spellings
    return respelled(seed, [each for each in found if each.kind != "close"])


def _fit(request: Request, archive: Archive, settings: SeedSettings) -> Finding:
    spellings, rejected = find_spellings(archive, request.seed), set(request.reject.terms())
    allowed = [each for each in spellings if each.form not in rejected]
    scorer = QueryScorer(plain_search(archive, request.seed, allowed))
    return Finding(scorer, companions(request, archive, settings), spellings=spellings)


def _gather(request: Request, source: Recording, settings: SeedSettings) -> Finding:
    """A service cannot list its words, so the spellings are those that the seed's own posts use."""
    query = plain_search(source.search(request.seed, settings.seed_posts), request.seed)
    for spelling in dict.fromkeys(query.terms()):
        if spelling not in set(request.seed.terms()) and not spelling.text.startswith("@"):
            source.search(spelling, settings.seed_posts)
    return _fit(request, source.seen(), settings)


METHOD = Method("search", SeedSettings, _fit, QueryScorer.restore, _gather, learns=False)
