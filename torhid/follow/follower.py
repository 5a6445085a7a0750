"""The `Follower`: from a stream, through a classifier, to the writers."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.follow.background import (
    Background,
    DrawnBackground,
    GivenBackground,
    SearchedBackground,
    can_search,
)
from torhid.follow.guides import guide_of
from torhid.follow.keywords import Change, Keywords, one_term
from torhid.follow.outcome import read_topic
from torhid.follow.replay import Replay
from torhid.follow.status import Status
from torhid.follow.writers import TRAINING, Writers, read_log
from torhid.methods.auto.crawl import searchable
from torhid.methods.background import draw_background
from torhid.query import And, Not, Or, Query, QueryLike, Term, parse, plain_terms
from torhid.reading import read
from torhid.sources import open_source
from torhid.sources.clauses import clauses
from torhid.sources.feed import BATCH_SIZE, Batch
from torhid.sources.patience import Outage, Stopped
from torhid.sources.service import Service
from torhid.topic.request import checked_request, seed_posts

if TYPE_CHECKING:
    import pandas as pd

#: A keyword's overlap with the seed is counted over this much of the past.
OVERLAP_SPAN = timedelta(days=1)
#: Seed posts take at most this share of a cap, and everyday posts twice that, before the stream has the rest.
TRAINING_SHARE = 1 / 12
#: The search for what a new keyword has missed takes at most this share of what is left of a cap.
CATCH_UP_SHARE = 1 / 50


class Follower:
    """Stream a seed and its keywords into an archive, and keep those keywords up to date.

    Parameters
    ----------
    seed : str, list of str, or Topic
        A topic brings its seed, cut-off and decisions. Open a saved one with `torhid.rerun`.
    source : {"x", "bluesky", "mastodon"} or Replay
    archive : path
        The folder for the matching posts. Following into it again goes on from where it stopped.
    method : {"auto", "tweetretriever"}
        What sorts the posts and chooses the keywords.
    exclude : str or list of str
        Queries whose posts are not asked for.
    server, max_posts, source_settings
        As for `torhid.sources.open_source`.
    **settings
        The fields of `FollowSettings`, and for `auto` its `model`.

    Attributes
    ----------
    status : Status
        The latest figures. Any thread may read it.
    on_batch : callable
        Called in the follower's thread after each batch, with the new lines of the log.
    """

    def __init__(
        self,
        seed: QueryLike | Topic,
        source: str | Replay,
        archive: str | PathLike[str],
        *,
        method: str = "auto",
        exclude: QueryLike = (),
        server: str | None = None,
        max_posts: int | None = None,
        source_settings: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        topic = seed if isinstance(seed, Topic) else None
        asked = seed.request if isinstance(seed, Topic) else checked_request(seed, (), (), (), None, 0)
        self._request = request = replace(asked, exclude=Or.of([asked.exclude, parse(exclude)]))
        self.seed, self._anchor = request.seed, Or.of([request.seed, request.accept])
        if not clauses(self._query(())):
            raise TorhidError(f"No post can have the seed {str(self.seed)!r} and not be excluded.")
        self.folder = Path(archive).expanduser()
        self.source: Service[Any] | Replay
        if isinstance(source, Replay):
            seed_posts(request, source.archive)
            source.seek(self._query(()))
            self.source = source
        else:
            training = self.folder / TRAINING
            self.source = open_source(source, server, max_posts, training, **(source_settings or {}))
        self._guide = guide_of(method, request, settings, topic)
        self.settings = self._guide.settings
        self._to_fetch = self._affordable(self.settings.seed_posts, TRAINING_SHARE)
        file, size = self.settings.background, 2 * self.settings.seed_posts
        self._given = draw_background(read(file), self._anchor, size) if file else None
        self._keywords = Keywords(self._anchor, Or.of([request.exclude, request.reject]), self.settings)
        self._orders: SimpleQueue[tuple[Term, bool]] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="torhid follow", daemon=True)
        self._learner = futures.ThreadPoolExecutor(1, "torhid learn")
        self._learning: futures.Future[pl.DataFrame | None] | None = None
        self._ended, self._stopping = threading.Event(), False
        self._notices_logged: set[str] = set()
        self._failure: BaseException | None = None
        self.on_batch: Callable[[list[Change]], None] = lambda changes: None
        self.status = self._counted = Status()

    @property
    def has_started(self) -> bool:
        return self._thread.ident is not None

    def start(self) -> Self:
        """Follow in the background. Any key is asked for now."""
        if self.has_started:
            raise TorhidError("A follower runs once. Make a new one with the same archive to go on.")
        self._writers = Writers(self.folder)
        self._background = self._open_background()
        self._writers.claim()
        try:
            self._restore()
            self._tracked = self._query(self._keywords.followed)
            self._feed = self.source.feed(self._tracked)
        except BaseException:
            self._writers.release()
            raise
        self.status = replace(self.status, state="learning")
        # A kernel that is shut down must not leave its rules on the service.
        atexit.register(self.stop)
        self._thread.start()
        return self

    def run(self, seconds: float | None = None) -> Self:
        """Follow until the cap, the end of a replay, Ctrl-C, or this many seconds. Errors are raised here."""
        self.start()
        try:
            self._ended.wait(seconds)
        finally:
            self.stop()
        return self.wait()

    def wait(self, seconds: float | None = None) -> Self:
        """Wait until it ends by itself, or for this many seconds, and raise any error that ended it."""
        self._ended.wait(seconds)
        if self._failure:
            raise self._failure
        return self

    def stop(self, wait: bool = True) -> None:
        """End the stream. The posts that have come are still stored."""
        if self.has_started and not self._ended.is_set():
            self._stopping = True
            self.source.stop()
            self._feed.stop()
            self._ended.wait(None if wait else 0)

    def add(self, keyword: str) -> None:
        """Follow a keyword until you drop it. Its posts still go through the classifier."""
        self._orders.put((one_term(keyword), True))

    def drop(self, keyword: str) -> None:
        """Stop following a keyword, and never choose it again. The posts that it has brought stay."""
        term = one_term(keyword)
        if term in self.seed.terms():
            raise TorhidError(f"{term} is the seed, which cannot be dropped.")
        self._orders.put((term, False))

    @property
    def posts(self) -> Archive:
        """The matching posts so far."""
        return Store(self.folder).open()

    def topic(self) -> Topic:
        """Return the matching posts so far as a topic, with its terms, groups and network."""
        return read_topic(self.folder, self._request, self._guide.model)

    @property
    def log(self) -> pd.DataFrame:
        """Every start, stop, gap and change of keywords in this archive, with its time."""
        return read_log(self.folder)

    def _query(self, keywords: Any) -> Query:
        return And.of([Or.of([self._anchor, *keywords]), Not(self._request.exclude)])

    def _affordable(self, posts: int, share: float) -> int:
        return min(posts, int(self.source.remaining * share))

    def _open_background(self) -> Background:
        common = self._anchor, 2 * self.settings.seed_posts, self._writers
        if self._given:
            return GivenBackground(*common, self._given)
        if isinstance(self.source, Replay) and self.settings.draws:
            return DrawnBackground(*common, self.source)
        return SearchedBackground(*common, self.source, 2 * self._to_fetch)

    def _restore(self) -> None:
        ledger = self._writers.ledger
        if parse(earlier := ledger.get("seed", str(self.seed))) != self.seed:
            raise TorhidError(f"{self.folder} follows {earlier}. Choose another folder for {self.seed}.")
        ledger.put({"seed": str(self.seed)})
        if state := ledger.get("keywords"):
            self._keywords.restore(state)
        # A service's feed keeps its own place.
        if isinstance(self.source, Replay) and (reached := ledger.get(self.source.name)):
            self.source.follow_on_from(datetime.fromisoformat(reached))
        self._began = self._refreshed = self.source.clock

    def _work(self) -> None:
        try:
            self._note("started", f"following {self.seed}")
            self._report()
            self._learn_from_the_past()
            self._steer()
            with self._feed as feed:
                for batch in feed:
                    self._take(batch)
                    if not self._stopping:
                        with suppress(Stopped):
                            self._steer()
                    self._report(batch)
            self._apply_learning()
            # The last posts get their second look too.
            if not self._stopping and self._guide.second_look():
                self._start_learning()
                self._apply_learning()
        except Stopped:
            pass
        except Exception as error:
            self._failure = error
        finally:
            try:
                self._note(
                    "stopped", str(self._failure or ("by the user" if self._stopping else "at the end"))
                )
                self._report()
            finally:
                self.status = replace(self.status, state="stopped", error=str(self._failure or ""))
                self._learner.shutdown(wait=False)
                self._writers.release()
                self._ended.set()
                atexit.unregister(self.stop)

    def _learn_from_the_past(self) -> None:
        wanted, size, writers = self._query(()), self.settings.seed_posts, self._writers
        seeded = writers.match.open().search(wanted, size)
        if not len(seeded) and can_search(self.source, self._to_fetch):
            self._feed.follow_on_from(self.source.reach()[1])
            seeded = self.source.search(wanted, self._to_fetch)
            writers.match.add(seeded.to_polars())
        for store in (writers.no_match, writers.match):
            self._guide.learn(store.open().search(Not(self._anchor), 2 * size), is_past=True)
        self._guide.learn(seeded.take(np.arange(len(seeded))[::-1]), is_past=True)

    def _take(self, batch: Batch) -> None:
        posts = batch.posts = batch.posts.take(np.flatnonzero(self._writers.is_new(batch.posts)))
        tokens, ids = posts.tokens(), posts.read(["id"])["id"]
        seeded = self._anchor.mask(tokens)
        matched = seeded | (self._guide.matches(posts) & ~self._keywords.strays(tokens))
        discarded = self._keywords.judge(ids, tokens, matched, seeded, batch.time)
        self._writers.write(batch, matched)
        self._writers.move(dict.fromkeys(discarded, False))
        self._guide.learn(posts)
        self._background.take(batch)
        for gap in batch.gaps:
            self._note("gap", str(gap))
        self._counted = self._counted.after(batch, matched, seeded)

    def _steer(self) -> None:
        """Apply the user's orders and any refresh that is due."""
        now, keywords, minutes = self.source.clock, self._keywords, self.settings.refresh_minutes
        before = list(keywords.followed)
        while not self._orders.empty():
            term, is_wanted = self._orders.get()
            if is_wanted:
                keywords.add(term, now, "by the user", pinned=True)
            else:
                keywords.drop(term, now, "by the user")
        is_time = minutes is not None and now - self._refreshed >= timedelta(minutes=minutes)
        with self._postponing("the refresh of the keywords"):
            if not self._learning and self._guide.is_due(is_time):
                self._background.seek(self._guide.seeded)
                self._start_learning()
            if self._has_learnt():
                is_fixed = minutes is None and any(not each.pinned for each in keywords.followed.values())
                if (ranking := self._apply_learning()) is not None and not is_fixed:
                    keywords.refresh(ranking, now, self._overlap)
                self._refreshed = now
        self._track()
        for term in [term for term in keywords.followed if term not in before]:
            with self._postponing(f"the search for earlier posts with {term}"):
                self._catch_up(term, [each for each in before if each in keywords.followed])
            before.append(term)
        self._track()

    def _track(self) -> None:
        if (query := self._query(self._keywords.followed)) != self._tracked:
            self._feed.track(query)
            self._tracked = query

    @contextmanager
    def _postponing(self, work: str) -> Iterator[None]:
        try:
            yield
        except Outage as outage:
            self._note("postponed", f"{work}: {outage.cause}")

    def _start_learning(self) -> None:
        work = self._guide.refresh(self._background.posts(), self._background.drawn_from)
        self._learning = self._learner.submit(work)

    def _has_learnt(self) -> bool:
        """Wait for the learning under way, unless a batch of posts is waiting and can be sorted."""
        while self._learning and not self._learning.done():
            if self._guide.is_ready and self._feed.backlog >= BATCH_SIZE:
                return False
            futures.wait([self._learning], 0.1)
        return self._learning is not None

    def _apply_learning(self) -> pl.DataFrame | None:
        learning, self._learning = self._learning, None
        if learning is None:
            return None
        ranking = learning.result()
        gained, lost = self._writers.move(self._guide.second_look())
        if gained or lost:
            self._note("refitted", f"{gained:,} recent posts moved to the matches, and {lost:,} to no-match")
        return ranking

    def _catch_up(self, term: Term, others: list[Term]) -> None:
        """Search for a new keyword's posts since the start: a trial's worth, and more if it passes that."""
        since, now = self._keywords.left.get(term, self._began), self.source.clock
        most = self._affordable(self.settings.catch_up, CATCH_UP_SHARE)
        barred = [*plain_terms(self._anchor), *others]
        query = And.of([searchable(term), Not(self._request.exclude), *map(Not, barred)])
        for size in sorted({min(most, self.settings.trial_posts), most}):
            if since < now and term in self._keywords.followed and can_search(self.source, size):
                self._take(Batch(self.source.search(query, size, since, now), now))

    def _overlap(self, term: Term) -> float | None:
        since = self.source.clock - OVERLAP_SPAN
        posts = self.source.count(term, since)
        with_seed = self.source.count(And.of([self.seed, term]), since) if posts else None
        return with_seed / posts if posts and with_seed is not None else None

    def _note(self, what: str, reason: str) -> None:
        self._keywords.changes.append(Change(self.source.clock, what, "", reason))

    def _report(self, batch: Batch | None = None) -> None:
        """Log the changes, save the state and publish the status."""
        keywords, writers = self._keywords, self._writers
        for notice in (*self.source.notices, *self._guide.notices):
            if notice not in self._notices_logged:
                self._note("notice", notice)
                self._notices_logged.add(notice)
        changes, keywords.changes = keywords.changes, []
        if changes:
            writers.log(changes)
        if changes or (batch and len(batch.posts)):
            clock = {self.source.name: batch.time.isoformat()} if batch else {}
            keywords.forget_absent(writers.match.holds)
            writers.ledger.put({"keywords": keywords.state(), **clock})
        state = (
            "following" if self._guide.is_ready else "following the seed, with too few posts to learn from"
        )
        self.status = replace(
            self._counted,
            state=state if batch else self.status.state,
            matches=len(writers.match),
            no_matches=len(writers.no_match),
            backlog=self._feed.backlog,
            keywords=tuple((str(term), k.pinned, replace(k.total)) for term, k in keywords.followed.items()),
            changes=(*self.status.changes, *changes)[-Status.KEPT :],
        )
        self.on_batch(changes)
