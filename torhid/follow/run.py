"""A follower's work: from a stream, through a classifier, to the writers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from torhid.errors import TorhidError
from torhid.follow.background import (
    Background,
    DrawnBackground,
    GivenBackground,
    SearchedBackground,
    can_search,
)
from torhid.follow.guides import Guide
from torhid.follow.keywords import Change, Keywords
from torhid.follow.learning import Learning, Ranking
from torhid.follow.replay import Replay
from torhid.follow.status import Status
from torhid.follow.writers import Writers
from torhid.methods.auto.crawl import searchable
from torhid.methods.background import draw_background
from torhid.methods.contract import Request
from torhid.query import And, Not, Or, Query, Term, parse, plain_terms
from torhid.reading import read
from torhid.sources.feed import BATCH_SIZE, Batch
from torhid.sources.patience import Outage, Stopped
from torhid.sources.service import Service

#: A keyword's overlap with the seed is counted over this much of the past.
OVERLAP_SPAN = timedelta(days=1)
#: Seed posts take at most this share of a cap, and everyday posts twice that, before the stream has the rest.
TRAINING_SHARE = 1 / 12
#: The search for what a new keyword has missed takes at most this share of what is left of a cap.
CATCH_UP_SHARE = 1 / 50


def tracked_query(request: Request, keywords: Iterable[Term] = ()) -> Query:
    """Return what a stream is asked for while these keywords are followed."""
    return And.of([Or.of([request.seed, request.accept, *keywords]), Not(request.exclude)])


class Run:
    """`open` it, and let one thread `work`. Any other may read its `status`, give `orders` and `stop` it.

    Attributes
    ----------
    orders : SimpleQueue
        Each keyword that the user added or dropped, with whether it is wanted.
    failure : Exception or None
        What ended the work, if it was an error.
    """

    def __init__(
        self,
        request: Request,
        source: Service[Any] | Replay,
        guide: Guide,
        on_batch: Callable[[list[Change]], None],
    ) -> None:
        self._request, self._source, self._guide, self._on_batch = request, source, guide, on_batch
        self._anchor, self._settings = Or.of([request.seed, request.accept]), guide.settings
        self._to_fetch = self._affordable(self._settings.seed_posts, TRAINING_SHARE)
        file, size = self._settings.background, 2 * self._settings.seed_posts
        self._given = draw_background(read(file), self._anchor, size) if file else None
        self._keywords = Keywords(self._anchor, Or.of([request.exclude, request.reject]), self._settings)
        self._learning, self._stopping = Learning(), False
        self._notices_logged: set[str] = set()
        self.orders: SimpleQueue[tuple[Term, bool]] = SimpleQueue()
        self.failure: Exception | None = None
        self.status = self._counted = Status()

    def open(self, folder: Path) -> None:
        """Claim the folder, and take up where an earlier run into it stopped."""
        self._writers = Writers(folder)
        self._background = self._open_background()
        self._writers.claim()
        try:
            self._restore()
            self._tracked = tracked_query(self._request, self._keywords.followed)
            self._feed = self._source.feed(self._tracked)
        except BaseException:
            self._writers.release()
            raise
        self.status = replace(self.status, state="learning")

    def work(self) -> None:
        """Follow to the end, and release the folder."""
        try:
            self._follow()
        except Stopped:
            pass
        except Exception as error:
            self.failure = error
        finally:
            try:
                self._note(
                    "stopped", str(self.failure or ("by the user" if self._stopping else "at the end"))
                )
                self._report()
            finally:
                self.status = replace(self.status, state="stopped", error=str(self.failure or ""))
                self._writers.release()

    def stop(self) -> None:
        self._stopping = True
        self._source.stop()
        self._feed.stop()

    def _affordable(self, posts: int, share: float) -> int:
        return min(posts, int(self._source.remaining * share))

    def _open_background(self) -> Background:
        common = self._anchor, 2 * self._settings.seed_posts, self._writers
        if self._given:
            return GivenBackground(*common, self._given)
        if isinstance(self._source, Replay) and self._settings.draws:
            return DrawnBackground(*common, self._source)
        return SearchedBackground(*common, self._source, 2 * self._to_fetch)

    def _restore(self) -> None:
        ledger, seed = self._writers.ledger, self._request.seed
        if parse(earlier := ledger.get("seed", str(seed))) != seed:
            raise TorhidError(f"{self._writers.folder} follows {earlier}. Choose another folder for {seed}.")
        ledger.put({"seed": str(seed)})
        if state := ledger.get("keywords"):
            self._keywords.restore(state)
        # A service's feed keeps its own place.
        if isinstance(self._source, Replay) and (reached := ledger.get(self._source.name)):
            self._source.follow_on_from(datetime.fromisoformat(reached))
        self._began = self._refreshed = self._source.clock

    def _follow(self) -> None:
        self._note("started", f"following {self._request.seed}")
        self._report()
        self._learn_from_the_past()
        self._steer()
        try:
            with self._feed as feed:
                for batch in feed:
                    self._take(batch)
                    if not self._stopping:
                        with suppress(Stopped):
                            self._steer()
                    self._report(batch)
        finally:
            if self._learning.is_under_way:
                self._apply_learning()
        # The last posts get their second look too.
        if not self._stopping and self._guide.second_look():
            self._start_learning()
            self._apply_learning()

    def _learn_from_the_past(self) -> None:
        wanted, size, writers = tracked_query(self._request), self._settings.seed_posts, self._writers
        seeded = writers.match.open().search(wanted, size)
        if not len(seeded) and can_search(self._source, self._to_fetch):
            self._feed.follow_on_from(self._source.reach()[1])
            seeded = self._source.search(wanted, self._to_fetch)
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
        now, keywords, minutes = self._source.clock, self._keywords, self._settings.refresh_minutes
        before = list(keywords.followed)
        self._obey()
        is_time = minutes is not None and now - self._refreshed >= timedelta(minutes=minutes)
        with self._postponing("the refresh of the keywords"):
            if not self._learning.is_under_way and self._guide.is_due(is_time):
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

    def _obey(self) -> None:
        """Apply the user's orders, and show that at once."""
        while not self.orders.empty():
            term, is_wanted = self.orders.get()
            if is_wanted:
                self._keywords.add(term, self._source.clock, "by the user", pinned=True)
            else:
                self._keywords.drop(term, self._source.clock, "by the user")
            self._report()

    def _track(self) -> None:
        if (query := tracked_query(self._request, self._keywords.followed)) != self._tracked:
            self._feed.track(query)
            self._tracked = query

    @contextmanager
    def _postponing(self, work: str) -> Iterator[None]:
        try:
            yield
        except Outage as outage:
            self._note("postponed", f"{work}: {outage.cause}")

    def _start_learning(self) -> None:
        self._learning.start(self._guide.refresh(self._background.posts(), self._background.drawn_from))

    def _has_learnt(self) -> bool:
        """Wait for the learning under way, unless a batch of posts is waiting and can be sorted."""
        while self._learning.is_busy:
            if self._guide.is_ready and self._feed.backlog >= BATCH_SIZE:
                return False
            self._learning.wait(0.1)
            self._obey()
        return self._learning.is_under_way

    def _apply_learning(self) -> Ranking:
        ranking = self._learning.result()
        gained, lost = self._writers.move(self._guide.second_look())
        if gained or lost:
            self._note("refitted", f"{gained:,} recent posts moved to the matches, and {lost:,} to no-match")
        return ranking

    def _catch_up(self, term: Term, others: list[Term]) -> None:
        """Search for a new keyword's posts since the start: a trial's worth, and more if it passes that."""
        since, now = self._keywords.left.get(term, self._began), self._source.clock
        most = self._affordable(self._settings.catch_up, CATCH_UP_SHARE)
        barred = [*plain_terms(self._anchor), *others]
        query = And.of([searchable(term), Not(self._request.exclude), *map(Not, barred)])
        for size in sorted({min(most, self._settings.trial_posts), most}):
            if since < now and term in self._keywords.followed and can_search(self._source, size):
                self._take(Batch(self._source.search(query, size, since, now), now))

    def _overlap(self, term: Term) -> float | None:
        since = self._source.clock - OVERLAP_SPAN
        posts = self._source.count(term, since)
        with_seed = self._source.count(And.of([self._request.seed, term]), since) if posts else None
        return with_seed / posts if posts and with_seed is not None else None

    def _note(self, what: str, reason: str) -> None:
        self._keywords.changes.append(Change(self._source.clock, what, "", reason))

    def _report(self, batch: Batch | None = None) -> None:
        """Log the changes, save the state and publish the status."""
        keywords, writers = self._keywords, self._writers
        for notice in (*self._source.notices, *self._guide.notices):
            if notice not in self._notices_logged:
                self._note("notice", notice)
                self._notices_logged.add(notice)
        changes, keywords.changes = keywords.changes, []
        if changes:
            writers.log(changes)
        if changes or (batch and len(batch.posts)):
            clock = {self._source.name: batch.time.isoformat()} if batch else {}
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
        self._on_batch(changes)
