"""Mastodon: tag timelines, text search and streaming, as one server sees them."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

import orjson
import polars as pl
import requests
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import to_utc
from torhid.query import Query, Term
from torhid.readers import frame_of
from torhid.sources.access import origin
from torhid.sources.clauses import Clause, clauses, is_word
from torhid.sources.feed import Batch, Emit, Line, parsed
from torhid.sources.patience import Patience
from torhid.sources.service import Ask, Page, Service
from torhid.sources.settings import MastodonSettings
from torhid.sources.transport import rate_limit, websocket

KEY = "MASTODON_ACCESS_TOKEN"
#: The server silently ignores further tags.
MOST_TAGS = 4
# A status id is the time at which it reached the server, in milliseconds and then this many bits.
_ID_BITS = 16
#: A text search starts afresh at this offset, since search indexes limit how deep they page.
DEEPEST = 5_000
_FEEDS = {"hashtag_feeds": "hashtag timelines", "live_feeds": "public stream"}


class _NotFound(TorhidError):
    """The server has no such page."""


class Mastodon(Service[MastodonSettings]):
    """Hashtags need no token on most servers. Words and streams need one."""

    name, title, home = "mastodon", "Mastodon", None
    settings_type = MastodonSettings

    def diagnose(self, status: int, headers: Mapping[str, str], body: dict[str, Any]) -> Exception:
        if status == 429:
            reset = headers.get("x-ratelimit-reset")
            return rate_limit(self.title, to_utc(reset).timestamp() if reset else None, headers)
        if status in (401, 403, 422):
            advice = f"Set {KEY} to a token with the read scope, and MASTODON_SERVER to {self.server}."
            return self.refusal("wants a valid token", body, advice)
        if status == 404:
            return _NotFound(f"{self.server} does not answer like a server of Mastodon 4. Check its address.")
        return super().diagnose(status, headers, body)

    @cached_property
    def configuration(self) -> dict[str, Any]:
        """What the server says of itself."""
        return dict(self._get("/api/v2/instance").get("configuration", {}))

    def check_feeds(self, feeds: Collection[str]) -> None:
        """Say which of these feeds are closed, and refuse if all are. A closed one only looks empty."""
        closed = []
        for feed in feeds:
            access = self.configuration.get("timelines_access", {}).get(feed, {})
            if set(access.values()) == {"disabled"}:
                closed.append(f"{self.server} has turned its {_FEEDS[feed]} off")
                continue
            if "authenticated" in access.values():
                self.keys.get(KEY)
            for scope in (scope for scope, state in access.items() if state == "disabled"):
                self.note(f"{self.server} leaves {scope} posts out of its {_FEEDS[feed]}.")
        if closed and len(closed) == len(feeds):
            raise TorhidError(f"{closed[0]}. Choose another server.")
        for fact in closed:
            self.note(f"{fact}, so posts that only it would bring are missed. Another server may have them.")

    def public(self, statuses: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """Leave out what the token's owner may see but the public may not."""
        return [status for status in statuses if status.get("visibility") not in ("private", "direct")]

    def remember(self, statuses: Iterable[dict[str, Any]], posts: pl.DataFrame) -> None:
        """Note the id on this server of each post that may be stored: its deletion will name no more."""
        local = {status["uri"]: status["id"] for status in statuses}
        allowed = self.holdings.allowed(posts)["id"]
        self.holdings.ledger.put({f"status {local[uri]}": uri for uri in allowed if uri in local})

    @cached_property
    def _http(self) -> requests.Session:
        return self._session(self.server, lambda: self.keys.get(KEY) if self.keys.has(KEY) else None)

    def _get(self, path: str, parameters: dict[str, Any] | None = None) -> Any:
        return self._http.get(self.server + path, params=parameters).json()

    def _ledger_name(self) -> str:
        return f"mastodon-{quote(urlsplit(self.server).netloc, safe='')}"

    def _asks(self, clause: Clause) -> list[Ask]:
        if any(term.is_hashtag for term in clause.wanted):
            return [self._tag_ask(clause)]
        has_tag_form = all(map(is_word, clause.wanted))
        if has_tag_form and not self.keys.has(KEY):
            self.note(
                f"Without {KEY} and MASTODON_SERVER, words are found only where they are written as hashtags."
            )
            return [self._tag_ask(clause)]
        self.keys.get(KEY)
        self.note(
            "Mastodon's text search finds only authors who opted in, and nothing on a server without it."
        )
        # Not the route "search": stored spans of that name lack the last second of each page.
        return [Ask(clause, "text"), self._tag_ask(clause)] if has_tag_form else [Ask(clause, "text")]

    def _tag_ask(self, clause: Clause) -> Ask:
        self.check_feeds(["hashtag_feeds"])
        return Ask(clause, "tag")

    def _position(self, moment: datetime) -> int:
        return int(moment.timestamp()) * 1000 << _ID_BITS

    def _moment(self, position: int) -> datetime:
        return datetime.fromtimestamp((position >> _ID_BITS) // 1000, UTC)

    def _fetch(self, asks: Sequence[Ask], low: int, high: int, wanted: int, cursor: Any) -> Page:
        ask = asks[0]
        if ask.route == "tag":
            page, reached = self._timeline(ask.clause, high)
        else:
            page, reached, cursor = self._search(ask.clause, high, cursor)
        statuses = self.public(status for status in page if int(status["id"]) >= low)
        posts = frame_of(statuses)
        self.remember(statuses, posts)
        positions = {status["uri"]: int(status["id"]) for status in statuses}
        return Page([ask], posts, max(low, reached), cursor, positions)

    def _timeline(self, clause: Clause, high: int) -> tuple[list[Any], int]:
        terms = [term for term in clause.wanted if term.is_hashtag] or clause.wanted
        first, *others = (term.text.removeprefix("#") for term in terms)
        parameters = {"limit": self.settings.page_size, "max_id": high, "all[]": others[:MOST_TAGS]}
        try:
            page = self._get(f"/api/v1/timelines/tag/{quote(first)}", parameters)
        except _NotFound:
            page = []
        if max(ids := self._ids(page), default=0) >= high:
            raise self._strange_paging()
        # Only an empty page ends a timeline: moderation makes short ones.
        return page, min(ids, default=0)

    def _search(
        self, clause: Clause, high: int, cursor: tuple[int, int] | None
    ) -> tuple[list[Any], int, tuple[int, int] | None]:
        """Read on to a page with ids below `high`. Return all statuses, the lowest id and the next cursor.

        Text search takes `max_id` as the second before which a post was written, however late it arrived. So
        that stays fixed, and the offset moves. Pages overlap by one post. If it is missing, deletions have
        moved the results, and the search starts afresh from `high`.
        """
        before, offset = cursor or (self._position(self._moment(high - 1) + timedelta(seconds=1)), 0)
        words, size = " ".join(map(_required, clause.wanted)), self.settings.page_size
        statuses: list[Any] = []
        first_offsets: dict[tuple[int, ...], int] = {}
        while True:
            parameters = {"q": words, "type": "statuses", "limit": size, "max_id": before, "offset": offset}
            page = self._get("/api/v2/search", parameters)["statuses"]
            ids = self._ids(page)
            if cursor and not statuses and max(ids, default=0) < high:
                return self._search(clause, high, None)
            if offset - first_offsets.setdefault(ids, offset) > size:
                raise self._strange_paging()
            statuses += page
            offset += len(page)
            if (lowest := min(ids, default=0)) < high:
                return statuses, lowest, (before, offset - 1) if offset < DEEPEST else None

    def _ids(self, page: list[Any]) -> tuple[int, ...]:
        if not all(str(status["id"]).isdigit() for status in page):
            raise self._strange_paging()
        return tuple(int(status["id"]) for status in page)

    def _strange_paging(self) -> TorhidError:
        return TorhidError(f"{self.server} does not page as Mastodon does. Choose another server.")

    def _line(self, patience: Patience) -> Line:
        return Streaming(self)


def _required(term: Term) -> str:
    return f"+{term.text}" if term.text.isalnum() else f'+"{term.text}"'


class Streaming(Line):
    """One subscription for each hashtag. Words are looked for in the public stream."""

    _connection: ClientConnection | None = None

    def __init__(self, service: Mastodon) -> None:
        self._service, self.title, self._token = service, service.title, service.keys.get(KEY)
        named = service.settings.stream_server or service.configuration.get("urls", {}).get("streaming")
        self._server = origin(named or service.server)
        self._query: Query | None = None
        self._tags: set[str | None] = set()
        self._subscribed: set[str | None] = set()
        self._changing = threading.Lock()

    def track(self, query: Query) -> None:
        tags: set[str | None] = set()
        for clause in clauses(query):
            hashtags = [term.text[1:] for term in clause.wanted if term.is_hashtag]
            tags.update(hashtags[:1] or [None, *(term.text for term in clause.wanted[:1] if is_word(term))])
        self._service.check_feeds(sorted({"hashtag_feeds" if tag else "live_feeds" for tag in tags}))
        self._query, self._tags = query, tags
        # A line that is down subscribes when it is back.
        with suppress(ConnectionClosed):
            self._subscribe()

    def run(self, heard: float | None, opened: Callable[[], None], emit: Emit) -> None:
        service, timeout = self._service, self._service.settings.timeout
        with websocket(
            self._server, "/api/v1/streaming", timeout, service.diagnose, self._token
        ) as connection:
            with self._changing:
                self._connection, self._subscribed = connection, set()
            self._subscribe()
            opened()
            while True:
                try:
                    frame = parsed(connection.recv(timeout))
                except TimeoutError:
                    # A quiet hashtag is no fault, and pings tell a dead line.
                    if connection.ping().wait(timeout):
                        emit(None)
                    continue
                if "error" in frame:
                    raise service.refusal("refused the stream", frame, f"Check the scopes of {KEY}.")
                emit(frame)

    def cut(self) -> None:
        if self._connection:
            self._connection.close()

    def decode(self, messages: list[Any]) -> Batch:
        service, latest, edited, deleted = self._service, {}, [], []
        for frame in messages:
            if frame.get("event") == "delete":
                deleted.append(frame["payload"])
            elif frame.get("event") in ("update", "status.update"):
                status = orjson.loads(frame["payload"])
                latest[status["uri"]] = status
                if frame["event"] == "status.update":
                    edited.append(status)
        posts = Archive.of(frame_of(service.public(latest.values())))
        service.remember(latest.values(), posts.to_polars().filter(posts.mask(self._query or ())))
        known = (service.holdings.ledger.get(f"status {local}") for local in deleted)
        return Batch(posts, edited=frame_of(edited) if edited else None, deleted=list(filter(None, known)))

    def _subscribe(self) -> None:
        with self._changing:
            if self._connection is None:
                return
            wanted = self._tags
            for kind, tags in (
                ("subscribe", wanted - self._subscribed),
                ("unsubscribe", self._subscribed - wanted),
            ):
                for tag in tags:
                    stream = {"stream": "hashtag", "tag": tag} if tag else {"stream": "public"}
                    self._connection.send(orjson.dumps({"type": kind, **stream}).decode())
            self._subscribed = wanted


SERVICE = Mastodon
