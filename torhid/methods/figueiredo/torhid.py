"""TORHID (Figueiredo 2018, chapter 4): train a classifier, crawl with it, and link the hashtags found."""

import re
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from torhid.archive import Archive, Source
from torhid.archive.store import Store
from torhid.methods.contract import Finding, Method, Request, ranking
from torhid.methods.figueiredo.crawl import crawl, frequent_hashtags, no_hashtags, snowball, union
from torhid.methods.figueiredo.network import count_in, graph_of
from torhid.methods.figueiredo.scorer import RelevanceScorer, draw, learn
from torhid.methods.figueiredo.settings import TorhidSettings
from torhid.progress import track
from torhid.query import Query, Term


def _fit(request: Request, archive: Archive, settings: TorhidSettings) -> Finding:
    if settings.snowball:
        return _gather(request, archive, settings)
    return _find(request, archive, archive, settings)


def _gather(request: Request, source: Source, settings: TorhidSettings) -> Finding:
    """Collect the training posts by Algorithm 1."""
    bounds = settings.snowball_searches, settings.snowball_posts, settings.snowball_threshold
    return _find(request, source, snowball(request, source, *bounds, settings.snowball_limit), settings)


def history_of(seed: Query, folder: str) -> Store:
    """Open the archive of the posts that earlier runs for this seed saw."""
    name = re.sub(r"\W+", "-", str(seed)).strip("-")[:40]
    return Store(
        Path(folder).expanduser() / f"{name}-{xxh3_64_hexdigest(str(seed).encode())[:8]}", create=True
    )


def _find(request: Request, source: Source, collected: Archive, settings: TorhidSettings) -> Finding:
    """Run Algorithms 2 to 4. A hashtag's score is its share of the crawl's relevant posts."""
    history = None if settings.history is None else history_of(request.seed, settings.history)
    training = draw(collected, settings.train_size, request.random_state)
    earlier = 0 if history is None else len(history)
    if history is not None and earlier:
        training = draw(union([training, history.open()]), len(training) + earlier, request.random_state)
    scorer = learn(request, training, settings)

    bounds = settings.searches, settings.posts_per_search, settings.threshold
    searches = list(crawl(request, source, *bounds, scorer.relevant))
    if history is not None:
        history.add(union(search.posts for search in searches).to_polars())
    found = [name for search in searches for name in search.queued]
    relevant = union(search.posts.take(np.flatnonzero(search.relevant)) for search in searches)
    counts = frequent_hashtags(request, relevant, np.ones(len(relevant), bool), 0)
    best = sorted(found, key=lambda name: -counts[name])

    terms = [*dict.fromkeys(request.seed.terms()), *map(Term.of, found)]
    linked = [source.search(term, settings.posts_per_search) for term in track(terms, "Linking hashtags")]
    adjacency = np.array([count_in(posts, terms) for posts in linked])
    notices = list(scorer.notices)
    if earlier:
        notices.append(f"{earlier:,} posts of earlier runs in {settings.history} were trained on too.")
    if not found:
        notices.append(no_hashtags(searches[0].relevant, settings.threshold))
    return Finding(
        scorer,
        ranking(best, [counts[name] / len(relevant) for name in best]),
        network=graph_of(terms, adjacency, "posts with both terms, in one search for the term found first"),
        notices=notices,
        details={
            "training": training,
            "searches": searches,
            "terms": [term.text for term in terms],
            "adjacency": adjacency,
            "posts_read": sum(len(search.posts) for search in searches) + sum(map(len, linked)),
        },
    )


METHOD = Method("torhid", TorhidSettings, _fit, RelevanceScorer.restore, _gather)
