"""The `Follower`: from a stream, through a classifier, to the writers."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.follow.keywords import Change, Keywords, one_term
from torhid.follow.learner import FEWEST_POSTS, Learner
from torhid.follow.replay import Replay
from torhid.follow.settings import FollowSettings
from torhid.follow.status import Status
from torhid.follow.writers import TRAINING, Writers, read_log
from torhid.methods.background import draw_background, search_background
from torhid.query import And, Not, Or, Query, QueryLike, Term, parse
from torhid.reading import read
from torhid.sources import open_source
from torhid.sources.clauses import clauses
from torhid.sources.feed import Batch, Feed
from torhid.sources.patience import Outage, Stopped
from torhid.sources.service import Service

if TYPE_CHECKING:
    import pandas as pd

#: A keyword's overlap with the seed is counted over this much of the past.
OVERLAP_SPAN = timedelta(days=1)
#: Seed posts take at most this share of a cap, and everyday posts twice that, before the stream has the rest.
TRAINING_SHARE = 1 / 12


class Follower:
    """Stream a seed and its keywords into an archive, and keep those keywords up to date.

    Parameters
    ----------
    seed : str or list of str
    source : {"x", "bluesky", "mastodon"} or Replay
    archive : path
        The folder for the matching posts. Following into it again goes on from where it stopped.
    method : {"tweetretriever"}
        What sorts the posts and chooses the keywords.
    exclude : str or list of str
        Queries whose posts are not asked for.
    server, max_posts, source_settings
        As for `torhid.sources.open_source`.
    **settings
        The fields of `FollowSettings`.

    Attributes
    ----------
    status : Status
        The latest figures. Any thread may read it.
    on_batch : callable
        Called in the follower's thread after each batch, with the new lines of the log.
    """

    def __init__(
        self,
        seed: QueryLike,
        source: str | Replay,
        archive: str | PathLike[str],
        *,
        method: str = "tweetretriever",
        exclude: QueryLike = (),
        server: str | None = None,
        max_posts: int | None = None,
        source_settings: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if method != "tweetretriever":
            raise TorhidError(f"The method {method!r} cannot follow a stream. Choose tweetretriever.")
        self.seed, self._exclude, self.settings = parse(seed), parse(exclude), FollowSettings.of(settings)
        if not clauses(self._query(())):
            raise TorhidError(f"No post can have the seed {str(self.seed)!r} and not be excluded.")
        self.folder = Path(archive).expanduser()
        self.source: Service[Any] | Replay = (
            source
            if isinstance(source, Replay)
            else open_source(source, server, max_posts, self.folder / TRAINING, **(source_settings or {}))
        )
        self._service = None if isinstance(self.source, Replay) else self.source
        size = self.settings.seed_posts
        if self._service and self._service.max_posts:
            size = min(size, int(self._service.max_posts * TRAINING_SHARE))
        self._learner, self._to_fetch = Learner(self.settings.seed_posts), size
        if self.settings.background:
            background = draw_background(read(self.settings.background), self.seed, 2 * self._learner.size)
            self._learner.learn_background(background.tokens())
        self._keywords = Keywords(self.seed, self._exclude, self.settings)
        self._orders: SimpleQueue[tuple[Term, bool]] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="torhid follow", daemon=True)
        self._ended, self._stopping = threading.Event(), False
        self._refreshed: datetime | None = None
        self._sought_with = self._notices_logged = 0
        self._failure: BaseException | None = None
        self.on_batch: Callable[[list[Change]], None] = lambda changes: None
        self.status = Status()

    @property
    def has_started(self) -> bool:
        return self._thread.ident is not None

    def start(self) -> Self:
        """Follow in the background. Any key is asked for now."""
        if self.has_started:
            raise TorhidError("A follower runs once. Make a new one with the same archive to go on.")
        self._writers = Writers(self.folder)
        self._writers.claim()
        try:
            self._restore()
            self._feed = self.source.feed(self._query(self._keywords.followed))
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

    @property
    def log(self) -> pd.DataFrame:
        """Every start, stop, gap and change of keywords in this archive, with its time."""
        return read_log(self.folder)

    def _query(self, keywords: Any) -> Query:
        return And.of([Or.of([self.seed, *keywords]), Not(self._exclude)])

    def _now(self) -> datetime:
        return self.source.clock if isinstance(self.source, Replay) else datetime.now(UTC)

    def _restore(self) -> None:
        ledger = self._writers.ledger
        if parse(earlier := ledger.get("seed", str(self.seed))) != self.seed:
            raise TorhidError(f"{self.folder} follows {earlier}. Choose another folder for {self.seed}.")
        ledger.put({"seed": str(self.seed)})
        if state := ledger.get("keywords"):
            self._keywords.restore(state)
            if self._keywords.followed and self.settings.refresh_minutes is None:
                self._refreshed = self._now()
        if isinstance(self.source, Replay):
            self._clock_note = f"clock {self.source.archive.digest()} {self.source.clock.isoformat()}"
            self.source.clock = datetime.fromisoformat(ledger.get(self._clock_note, self._now().isoformat()))

    def _work(self) -> None:
        try:
            self._note("started", f"following {self.seed}")
            self._learn_from_the_past()
            self._steer()
            with self._feed as feed:
                for batch in feed:
                    status = self._take(batch)
                    if not self._stopping:
                        with suppress(Stopped):
                            self._steer()
                    self._report(status, batch)
        except Stopped:
            pass
        except Exception as error:
            self._failure = error
        finally:
            try:
                self._note(
                    "stopped", str(self._failure or ("by the user" if self._stopping else "at the end"))
                )
                self._report(self.status, None)
            finally:
                self.status = replace(self.status, state="stopped", error=str(self._failure or ""))
                self._writers.release()
                self._ended.set()
                atexit.unregister(self.stop)

    def _learn_from_the_past(self) -> None:
        wanted = self._query(())
        seeded = self._writers.match.open().search(wanted, self.settings.seed_posts)
        if not len(seeded) and self._can_search():
            if self._service and isinstance(self._feed, Feed):
                self._feed.follow_on_from(self._service.reach()[1])
            seeded = self.source.search(wanted, self._to_fetch)
            self._writers.match.add(seeded.to_polars())
        self._learner.learn(seeded.tokens(np.arange(len(seeded))[::-1]))

    def _can_search(self) -> bool:
        return self._to_fetch >= FEWEST_POSTS / 2 and (self._service is None or self._service.can_search)

    def _take(self, batch: Batch) -> Status:
        batch.posts = batch.posts.take(np.flatnonzero(self._writers.is_new(batch)))
        tokens, ids = batch.posts.tokens(), batch.posts.read(["id"])["id"]
        seeded = self.seed.mask(tokens)
        matched = seeded | (self._learner.matches(tokens) & ~self._keywords.strays(tokens))
        discarded = self._keywords.judge(ids, tokens, matched, seeded, batch.time)
        self._writers.write(batch, matched, discarded)
        if self._service and self._service.holdings.store is not None:
            batch.write(self._service.holdings.store, np.zeros_like(matched))
        self._learner.learn(tokens.take(np.flatnonzero(seeded)))
        if batch.others is not None:
            self._learner.learn_background(batch.others.tokens())
        for gap in batch.gaps:
            self._note("gap", str(gap))
        return self.status.after(batch, matched, seeded)

    def _steer(self) -> None:
        """Apply the user's orders and any refresh that is due."""
        now, keywords = self._now(), self._keywords
        while not self._orders.empty():
            term, is_wanted = self._orders.get()
            if is_wanted:
                keywords.add(term, now, "by the user", pinned=True)
            else:
                keywords.drop(term, now, "by the user")
        if self._is_due(now):
            try:
                self._refresh(now)
            except Outage as outage:
                self._note("postponed", f"the refresh of the keywords: {outage.cause}")
        if keywords.changes:
            self._feed.track(self._query(keywords.followed))

    def _refresh(self, now: datetime) -> None:
        self._seek_background()
        if self._learner.is_ready:
            self._keywords.refresh(self._learner.ranking(self.settings.min_count), now, self._overlap)
            self._refreshed = now

    def _is_due(self, now: datetime) -> bool:
        if self._refreshed is None:
            return len(self._learner.seeded) >= FEWEST_POSTS
        minutes = self.settings.refresh_minutes
        has_news = self._learner.unranked >= self.settings.min_count
        return minutes is not None and has_news and now - self._refreshed >= timedelta(minutes=minutes)

    def _seek_background(self) -> None:
        """Search for everyday posts by the seed posts' stop words, and again as those posts double."""
        learner, wanted = self._learner, 2 * self._to_fetch
        is_needed = len(learner.background) < wanted and len(learner.seeded) >= 2 * self._sought_with
        if self.settings.background or not (is_needed and self._can_search()):
            return
        held = self._service.holdings.archive() if self._service else Archive([])
        background = held.search(Not(Or.of(self.seed.terms())), wanted)
        # Those of an earlier run serve again, even if some have been deleted.
        if len(background) < 0.9 * wanted:
            background = search_background(self.source, self.seed, learner.seeded, wanted) or background
        learner.learn_background(background.tokens(), afresh=True)
        self._sought_with = len(learner.seeded)

    def _overlap(self, term: Term) -> float | None:
        since = self._now() - OVERLAP_SPAN
        posts = self.source.count(term, since)
        with_seed = self.source.count(And.of([self.seed, term]), since) if posts else None
        return with_seed / posts if posts and with_seed is not None else None

    def _note(self, what: str, reason: str) -> None:
        self._keywords.changes.append(Change(self._now(), what, "", reason))

    def _report(self, status: Status, batch: Batch | None) -> None:
        """Log the changes, save the state and publish the status."""
        keywords, writers = self._keywords, self._writers
        for notice in self._service.notices[self._notices_logged :] if self._service else ():
            self._note("notice", notice)
            self._notices_logged += 1
        changes, keywords.changes = keywords.changes, []
        if changes:
            writers.log(changes)
        if batch is None or changes or len(batch.posts):
            clock = {self._clock_note: batch.time.isoformat()} if batch and not self._service else {}
            keywords.forget_absent(writers.match.holds)
            writers.ledger.put({"keywords": keywords.state(), **clock})
        self.status = replace(
            status,
            state="following"
            if self._learner.is_ready
            else "following the seed, with too few posts to learn from",
            matches=len(writers.match),
            no_matches=len(writers.no_match),
            backlog=self._feed.backlog,
            keywords=tuple((str(term), k.pinned, replace(k.total)) for term, k in keywords.followed.items()),
            changes=(*self.status.changes, *changes)[-Status.KEPT :],
        )
        self.on_batch(changes)
