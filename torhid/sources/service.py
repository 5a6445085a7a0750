"""What all live sources share: the cap, and a search that only ever fetches what is not stored yet."""

from __future__ import annotations

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import polars as pl
import requests

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import Moment, to_utc
from torhid.progress import bar
from torhid.query import Query, QueryLike, parse
from torhid.sources.access import Keys, origin
from torhid.sources.budget import ENDLESS, Budget
from torhid.sources.clauses import Clause, clauses
from torhid.sources.feed import Feed, Gap, Line
from torhid.sources.holdings import Holdings
from torhid.sources.patience import SERVER, Patience, Retry
from torhid.sources.settings import SourceSettings
from torhid.sources.transport import Gateway

S = TypeVar("S", bound=SourceSettings)
DAWN = datetime(2006, 3, 21, tzinfo=UTC)


@dataclass(frozen=True)
class Ask:
    """A clause, and the way in which the service is asked for it."""

    clause: Clause
    route: str = "search"

    @property
    def key(self) -> str:
        return f"{self.route} {self.clause.key}"


@dataclass(frozen=True)
class Page:
    """Posts, newest first. With them, all posts for the `asks` are known down to the position `reached`.

    Attributes
    ----------
    cursor : optional
        What the service needs to ask for the next page. It is not stored: a later run goes on by position.
    positions : dict
        Each post's position by its id, on a free service, where the cap may cut a page short.
    """

    asks: Sequence[Ask]
    posts: pl.DataFrame
    reached: int
    cursor: Any = None
    positions: Mapping[str, int] = field(default_factory=dict)


class Service(ABC, Generic[S]):
    """A live source. Make one with `torhid.sources.open_source`.

    Attributes
    ----------
    notices : list of str
        What the user should know about the posts so far.
    gaps : list of Gap
        The times that the last search was asked for and could not fetch.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    home: ClassVar[str | None]
    settings_type: type[S]
    #: Whether each post costs money. The service then draws on the budget itself.
    charges: ClassVar[bool] = False
    #: Posts this new may not be searchable yet, so their time is asked for again by the next search.
    settling: ClassVar[timedelta] = timedelta(minutes=5)

    def __init__(
        self,
        server: str | None,
        max_posts: int | None,
        archive: str | os.PathLike[str] | None,
        settings: Mapping[str, Any],
    ) -> None:
        variable = f"{self.name.upper()}_SERVER"
        address = server or os.environ.get(variable) or self.home
        if not address:
            raise TorhidError(
                f"Name a {self.title} server with --server or {variable}, such as mastodon.social."
            )
        self.budget = Budget(max_posts)
        self.server, self.max_posts, self.folder = origin(address), max_posts and int(max_posts), archive
        self.settings = self.settings_type.of(settings)
        self.keys = Keys(self.server, variable, self.home)
        self.patience = Patience(self.settings.retries, self.settings.backoff)
        self.notices: list[str] = []
        self.gaps: list[Gap] = []
        self._noting = threading.Lock()

    def search(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> Archive:
        """Return up to `limit` matching posts, newest first. Once the cap is reached, only stored ones."""
        self.collect(query, limit, since, until)
        return self.holdings.archive().search(query, limit, since, until)

    def collect(
        self,
        query: QueryLike,
        limit: int | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> int:
        """Fetch pages until the newest `limit` matching posts are stored. Return how many posts are new."""
        query = parse(query)
        asks = list(dict.fromkeys(ask for clause in clauses(query) for ask in self._asks(clause)))
        with self.holdings.claimed(self.patience):
            return self._collect(query, asks, limit, since, until)

    def _collect(
        self, query: Query, asks: list[Ask], limit: int | None, since: Moment | None, until: Moment | None
    ) -> int:
        self.gaps = []
        start, end = self._window(since, until)
        low, high = self._position(start), self._position(end)
        settled = self._position(datetime.now(UTC) - self.settling)
        ledger = self.holdings.ledger
        edges = {ask: ledger.reach(ask.key, high) for ask in asks}
        self._report_horizon(asks, since, start)
        times = _times(self.holdings.archive(), query, since, until)
        added = 0
        cursors: dict[tuple[Ask, int], Any] = {}
        with bar(None, f"Reading {self.title}", limit, "post") as shown:
            while (top := max(edges.values(), default=low)) > low:
                wanted = ENDLESS if limit is None else limit - int((times >= self._moment(top)).sum())
                if wanted <= 0 or self.exhausted:
                    self._stop_short(
                        wanted, Gap(start if since else None, self._moment(top), "the cap was reached")
                    )
                    break
                self.patience.pause(0)
                behind = [ask for ask in asks if edges[ask] == top]
                floor = max(ledger.next_stored(ask.key, top, low) for ask in behind)
                page = self._fetch(behind, floor, top, wanted, cursors.pop((behind[0], top), None))
                page = self._within_cap(page, top)
                cursors[behind[0], page.reached] = page.cursor
                keys = [ask.key for ask in page.asks]
                self.holdings.keep(page.posts, ledger.with_span(keys, page.reached, min(top, settled)))
                edges |= {ask: ledger.reach(ask.key, page.reached) for ask in page.asks}
                times.append(_times(Archive.of(page.posts), query, since, until))
                added += len(page.posts)
                shown.update(len(page.posts))
        return added

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int | None:
        """Return the number of matching posts, or None if the service cannot count them exactly."""
        return None

    def stream(self, query: QueryLike) -> Iterator[Archive]:
        """Yield batches of matching posts as they are published, until the cap is reached.

        If the source has an archive, they are stored first, and deletions and edits are applied to it.
        """
        with self.feed(parse(query)) as feed:
            for batch in feed:
                if self.holdings.store is not None:
                    batch.write(self.holdings.store)
                for gap in batch.gaps:
                    self.note(str(gap))
                if len(batch.posts):
                    yield batch.posts

    def feed(self, query: Query) -> Feed:
        """Make a stream whose query can be changed while it runs."""
        patience = self.patience.branch()
        return Feed(self._line(patience), query, self.budget, self.holdings.ledger, patience, self.note_cap)

    def stop(self) -> None:
        """End this source's streams and waits for good, from any thread."""
        self.patience.stop()

    @property
    def clock(self) -> datetime:
        """The present, which in a replay is another."""
        return datetime.now(UTC)

    @property
    def read(self) -> int:
        """The posts read so far, which never pass `max_posts`."""
        return self.budget.spent

    @property
    def remaining(self) -> int:
        """The posts that the cap still allows."""
        return self.budget.remaining

    @property
    def exhausted(self) -> bool:
        """Whether the cap allows no further page."""
        return self.remaining <= 0

    @property
    def can_search(self) -> bool:
        """Whether a stream's user has what a search needs too."""
        return True

    @cached_property
    def holdings(self) -> Holdings:
        """The posts fetched so far."""
        return Holdings(self.folder, self._ledger_name())

    def estimate(self) -> str:
        """Say what reading this source can cost at most."""
        amount = "no cap on posts" if self.max_posts is None else f"at most {self.max_posts:,} posts"
        return f"{self.title}: {amount}, free of charge."

    def spending(self) -> str:
        """Say what has been read so far."""
        return f"Read {self.read:,} posts from {self.title}."

    def describe(self) -> dict[str, Any]:
        """Record the source as JSON values, without keys."""
        source = {"source": self.name, "server": self.server, "max_posts": self.max_posts, "read": self.read}
        return {**source, "settings": asdict(self.settings)}

    def note(self, notice: str) -> None:
        """Add a notice, once."""
        with self._noting:
            if notice not in self.notices:
                self.notices.append(notice)

    def note_cap(self) -> None:
        """Say that the cap cut the work short."""
        self.note(f"The cap of {self.max_posts:,} posts is reached, so there may be more. Raise it to go on.")

    def diagnose(self, status: int, headers: Mapping[str, str], body: dict[str, Any]) -> Exception:
        """Say what to raise for a refusal. Each service knows its own, and leaves the rest to this."""
        if status >= 500:
            return Retry(f"{self.title} answered with the server error {status}", SERVER)
        if status < 400:
            return TorhidError(f"{self.server} has moved (HTTP {status}). Give its own address as --server.")
        return self.refusal(f"refused the request (HTTP {status})", body, "Check the server and the query.")

    def refusal(self, what: str, body: dict[str, Any], advice: str) -> TorhidError:
        """Make an error that quotes the service's own reason."""
        reasons = [
            each.get("message") or each.get("detail") if isinstance(each, dict) else each
            for each in (*body.get("errors", ()), body)
        ]
        said = " ".join(self.keys.hide(str(next(filter(None, reasons), body.get("error", "")))).split())
        quoted = f": {said[:300].rstrip('.')!r}" if said else ""
        return TorhidError(f"{self.title} {what}{quoted}. {advice}")

    def __repr__(self) -> str:
        return f"{self.estimate()} {self.spending()}"

    def _session(self, server: str, token: Callable[[], str | None]) -> requests.Session:
        gateway = Gateway(server, self.settings.timeout, self.patience, self.diagnose, token)
        return gateway.attach(requests.Session())

    def _ledger_name(self) -> str:
        return self.name

    def reach(self) -> tuple[datetime, datetime]:
        """The first and last times that a search can ask for now."""
        return DAWN, datetime.now(UTC)

    def _window(self, since: Moment | None, until: Moment | None) -> tuple[datetime, datetime]:
        """Widen a window to whole seconds, and narrow it to what the service has."""
        if since and until and to_utc(since) >= to_utc(until):
            raise TorhidError(f"The time window is empty: {since} is not before {until}.")
        first, last = self.reach()
        start, end = max(first, to_utc(since or first)), min(last, to_utc(until or last))
        return start.replace(microsecond=0), (end + timedelta(microseconds=999_999)).replace(microsecond=0)

    def _report_horizon(self, asks: Sequence[Ask], since: Moment | None, start: datetime) -> None:
        first, ledger = self.reach()[0], self.holdings.ledger
        if first == DAWN or not asks or start > first:
            return
        # With no `since`, the user wants all that follows on from the last run.
        horizon = self._position(start)
        open_asks = [ask for ask in asks if ledger.reach(ask.key, horizon) == horizon]
        ends = [end for ask in open_asks if (end := ledger.next_stored(ask.key, horizon, 0))]
        missed = self._moment(min(ends)) if ends else None
        if since and any(ledger.reach(ask.key, horizon) > self._position(to_utc(since)) for ask in asks):
            missed = max(to_utc(since), missed or DAWN)
        if missed and missed < start:
            self.gaps.append(Gap(missed, start, "recent search ends there; set full_archive=true to go back"))
            self.note(str(self.gaps[-1]))

    def _stop_short(self, wanted: int, gap: Gap) -> None:
        self.gaps.append(gap)
        if wanted > 0:
            self.note_cap()

    def _within_cap(self, page: Page, top: int) -> Page:
        """Keep a page's new posts. Where reading is free, only those that match count against the cap."""
        posts, reached = self.holdings.unseen(page.posts), page.reached
        if not self.charges:
            posts = posts.filter(Archive.of(posts).mask([ask.clause.query for ask in page.asks]))
            if (allowed := self.budget.take(len(posts))) < len(posts):
                highest_left = max(page.positions[post] for post in posts["id"][allowed:])
                reached = min(top, max(reached, highest_left + 1))
                posts = posts.head(allowed)
        return replace(page, posts=posts, reached=reached)

    @abstractmethod
    def _asks(self, clause: Clause) -> list[Ask]:
        """Say how to ask for a clause, or refuse it."""

    @abstractmethod
    def _position(self, moment: datetime) -> int:
        """The position of the start of this second."""

    @abstractmethod
    def _moment(self, position: int) -> datetime:
        """The second in which a position lies."""

    @abstractmethod
    def _fetch(self, asks: Sequence[Ask], low: int, high: int, wanted: int, cursor: Any) -> Page:
        """Fetch the page below `high` for one or more `asks`."""

    @abstractmethod
    def _line(self, patience: Patience) -> Line:
        """Prepare the service's stream."""


def iso(moment: datetime) -> str:
    """Write a time as the services take it."""
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _times(archive: Archive, query: Query, since: Moment | None, until: Moment | None) -> pl.Series:
    return archive.read(["created_at"])["created_at"].filter(archive.mask(query, since, until))
