"""F-TORHID (Figueiredo 2018, Algorithm 5): crawl once, train on those posts, and prune them at the end."""

import time
from dataclasses import replace

import numpy as np

from torhid.archive import Archive, Source
from torhid.methods.contract import Finding, Method, Request, ranking
from torhid.methods.figueiredo.crawl import Search, crawl, frequent_hashtags, no_hashtags, union
from torhid.methods.figueiredo.network import count_in, graph_of
from torhid.methods.figueiredo.scorer import RelevanceScorer, draw, learn
from torhid.methods.figueiredo.settings import FastSettings
from torhid.progress import track
from torhid.query import Or, Term


def _fit(request: Request, archive: Archive, settings: FastSettings) -> Finding:
    """Crawl an archive as if it were live, but without waiting."""
    return _gather(request, archive, replace(settings, pause=0))


def _gather(request: Request, source: Source, settings: FastSettings) -> Finding:
    """Run Algorithm 5. A hashtag's score is its share of the crawl's relevant posts."""
    searches: list[Search] = []

    def train() -> tuple[RelevanceScorer, Archive]:
        posts = draw(union(search.posts for search in searches), settings.train_size, request.random_state)
        return learn(request, posts, settings), posts

    trained, pauses, since_pause, waiting = None, 0, 0, 1
    for search in crawl(request, source, settings.searches, settings.posts_per_search, settings.threshold):
        searches.append(search)
        since_pause += len(search.posts)
        waiting += len(search.queued) - 1
        goes_on = waiting and len(searches) < settings.searches
        if goes_on and since_pause + settings.posts_per_search > settings.limit:
            start = time.monotonic()
            trained, pauses, since_pause = train(), pauses + 1, 0
            _wait(settings.pause - (time.monotonic() - start))
    scorer, training = trained or train()

    posts = union(search.posts for search in searches)
    relevant = scorer.relevant(posts) & ~posts.mask(request.exclude)
    counts = frequent_hashtags(request, posts, relevant, settings.threshold)
    order = dict.fromkeys([*(name for search in searches for name in search.queued), *counts])
    terms = [*dict.fromkeys(request.seed.terms()), *(Term.of(name) for name in order if name in counts)]
    pruned = posts.take(np.flatnonzero(relevant))
    adjacency = np.array([count_in(pruned.search(term), terms) for term in terms])
    return Finding(
        # It learned from the posts of these hashtags alone, so it is no judge of any others.
        replace(scorer, within=Or.of(search.query for search in searches)),
        ranking(list(counts), [count / len(pruned) for count in counts.values()]),
        network=graph_of(terms, adjacency, "relevant posts of the crawl with both terms"),
        notices=scorer.notices if counts else [*scorer.notices, no_hashtags(relevant, settings.threshold)],
        details={
            "training": training,
            "searches": searches,
            "pauses": pauses,
            "posts_read": sum(len(search.posts) for search in searches),
        },
    )


def _wait(seconds: float) -> None:
    for _ in track(range(round(seconds)), "Pausing for the rate limit", unit="s"):
        time.sleep(1)


METHOD = Method("f-torhid", FastSettings, _fit, RelevanceScorer.restore, _gather)
