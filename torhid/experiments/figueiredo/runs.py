"""One run of a method for an experiment, with what it read and how long it computed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from torhid import methods
from torhid.archive import Archive
from torhid.expansion import expand
from torhid.experiments.cache import Cache
from torhid.experiments.judges import JudgedTask
from torhid.methods.contract import Request
from torhid.methods.figueiredo.crawl import crawl, no_hashtags
from torhid.methods.figueiredo.scorer import RelevanceScorer
from torhid.methods.figueiredo.settings import TorhidSettings
from torhid.methods.figueiredo.torhid import METHOD
from torhid.posts import Moment
from torhid.query import QueryLike, parse


@dataclass(frozen=True)
class Run:
    """A method's `hashtags`, best first. `note` has its notices, such as why there are none."""

    hashtags: list[str]
    posts_read: int
    pauses: int | None
    seconds: float
    note: str


def run_thesis(task: JudgedTask, method: str, cache: Cache, random_state: int, **settings: Any) -> Run:
    """Run ``torhid`` or ``f-torhid`` as the thesis did: for hashtags alone, without scoring every post."""
    chosen, request = methods.get(method), Request(parse(task.seed), random_state=random_state)
    start = cache.clock()
    with cache.fits():
        found = chosen.fit(request, task.archive, chosen.settings.of(settings))
    costs = found.details["posts_read"], found.details.get("pauses"), cache.clock() - start
    return Run(found.hashtags["term"].to_list(), *costs, " ".join(found.notices))


def crawls(
    task: JudgedTask,
    cache: Cache,
    random_state: int,
    settings: Mapping[str, Any],
    varied: str,
    values: list[int],
) -> Iterator[tuple[list[str], str]]:
    """Train TORHID once, and crawl for each value of one setting. Yield the hashtags and the notices."""
    request = Request(parse(task.seed), random_state=random_state)
    with cache.fits():
        scorer = METHOD.fit(request, task.archive, TorhidSettings.of(settings)).scorer
    assert isinstance(scorer, RelevanceScorer)
    for value in values:
        own = TorhidSettings.of({**settings, varied: value})
        bounds = own.searches, own.posts_per_search, own.threshold
        searches = list(crawl(request, task.archive, *bounds, scorer.relevant))
        found = [hashtag for search in searches for hashtag in search.queued]
        why = [] if found else [no_hashtags(searches[0].relevant, own.threshold)]
        yield found, " ".join([*scorer.notices, *why])


def run_auto_by_searches(task: JudgedTask, cache: Cache, random_state: int, top: int) -> Run:
    """Run ``auto`` on the terms of the thesis's methods: it sees only the posts that it searches for."""
    service, start = _Service(task.archive), cache.clock()
    topic = expand(task.seed, service, random_state=random_state)
    hashtags = list(topic.hashtags["hashtag"][:top])
    return Run(hashtags, service.posts_read, None, cache.clock() - start, "")


@dataclass
class _Service:
    """An archive that can only be searched, and counts the posts that it gives."""

    archive: Archive
    posts_read: int = 0

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        found = self.archive.search(query, limit, since, until)
        self.posts_read += len(found)
        return found

    def count(self, *_: Any, **__: Any) -> None:
        return None

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        return iter(())
