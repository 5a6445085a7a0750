"""Bluesky: search through the account's server, and Jetstream matched locally."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests
from websockets.sync.client import ClientConnection

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import to_utc
from torhid.query import Query
from torhid.readers import frame_of
from torhid.readers.bluesky import POSTS
from torhid.sources.access import is_local, origin
from torhid.sources.clauses import Clause, is_word
from torhid.sources.feed import Batch, Emit, Gap, Line, parsed
from torhid.sources.patience import Patience, Retry
from torhid.sources.service import DAWN, Ask, Page, Service, iso
from torhid.sources.settings import BlueskySettings
from torhid.sources.transport import LARGEST_MESSAGE, TooLarge, rate_limit, websocket

HANDLE, PASSWORD = "BLUESKY_HANDLE", "BLUESKY_APP_PASSWORD"
JETSTREAM = "https://jetstream2.us-east.bsky.network"
#: Asks the account's server to pass a request on to Bluesky's index of all posts.
PROXY = {"atproto-proxy": "did:web:api.bsky.app#bsky_appview"}
#: Bluesky logs its accounts in at one address, and keeps them under another domain.
HOSTS = {"bsky.social": "bsky.network"}
#: A stream resumes this many seconds early, in case events came out of order.
OVERLAP = 5


class _Expired(TorhidError):
    """A token is too old."""


@dataclass(frozen=True, repr=False)
class _Login:
    """A session's tokens, each in the only client that may send it."""

    pds: str
    searching: requests.Session
    refreshing: requests.Session


def own_server(named: str, pds: str) -> str:
    """Return the address of an account's PDS, if the user meant it too in naming the server to log in at.

    >>> own_server("https://bsky.social", "https://one.host.bsky.network/")
    'https://one.host.bsky.network'
    """
    try:
        pds, host = origin(pds), str(urlsplit(named).hostname)
    except TorhidError:
        raise TorhidError(
            f"{named} says that this account is kept at {pds[:200]!r}, which is no plain https:// address, "
            "so its login was sent no further. Ask whoever runs that server."
        ) from None
    domains = (f".{host}", f".{HOSTS.get(host, host)}")
    is_meant = is_local(pds) if is_local(named) else f".{urlsplit(pds).hostname}".endswith(domains)
    if not is_meant:
        raise TorhidError(
            f"{named} says that this account is kept at {pds}, so its login was sent no further. "
            "If that is your server, set BLUESKY_SERVER to it."
        )
    return pds


class Bluesky(Service[BlueskySettings]):
    """Its search grammar is unspecified, so it is asked for one clause at a time, and negations are ours."""

    name, title, home = "bluesky", "Bluesky", "https://bsky.social"
    settings_type = BlueskySettings
    _login: _Login | None = None

    def __init__(self, server: str | None, *arguments: Any) -> None:
        super().__init__(server, *arguments)
        # BLUESKY_SERVER names where an account is kept, and such a server has no Jetstream.
        has_stream = is_local(self.server) or (server and self.server != self.home)
        self.stream_server = self.settings.stream_server or (self.server if has_stream else JETSTREAM)

    @property
    def can_search(self) -> bool:
        return self.keys.has(PASSWORD)

    def diagnose(self, status: int, headers: Mapping[str, str], body: dict[str, Any]) -> Exception:
        if body.get("error") == "ExpiredToken":
            return _Expired("Bluesky keeps saying that the login has expired. Check this machine's clock.")
        if status == 429:
            reset = headers.get("ratelimit-reset")
            return rate_limit(self.title, float(reset) if reset else None, headers)
        if status in (401, 403):
            return self.refusal("rejected the login", body, f"Check {HANDLE} and {PASSWORD}.")
        return super().diagnose(status, headers, body)

    def _renew(self) -> _Login:
        """Log in, or refresh the login. The password and the refresh token go to the named server alone."""
        methods = f"{self.server}/xrpc/com.atproto.server"
        if self._login:
            with suppress(_Expired):
                return self._keep(self._login.refreshing.post(f"{methods}.refreshSession").json())
        login = {"identifier": self.keys.get(HANDLE).removeprefix("@"), "password": self.keys.get(PASSWORD)}
        with self._session(self.server, lambda: None) as anonymous:
            return self._keep(anonymous.post(f"{methods}.createSession", json=login).json())

    def _keep(self, session: dict[str, Any]) -> _Login:
        access, refresh = (self.keys.remember(name, session[name]) for name in ("accessJwt", "refreshJwt"))
        pds = self._login.pds if self._login else self.server
        for service in (session.get("didDoc") or {}).get("service") or ():
            if service.get("id", "").endswith("#atproto_pds"):
                pds = own_server(self.server, service["serviceEndpoint"])
        searching, refreshing = (
            self._session(pds, lambda: access),
            self._session(self.server, lambda: refresh),
        )
        self._login = _Login(pds, searching, refreshing)
        return self._login

    def _search(self, parameters: dict[str, Any]) -> Any:
        def search(login: _Login) -> Any:
            address = f"{login.pds}/xrpc/app.bsky.feed.searchPosts"
            return login.searching.get(address, params=parameters, headers=PROXY).json()

        try:
            return search(self._login or self._renew())
        except _Expired:
            return search(self._renew())

    def _asks(self, clause: Clause) -> list[Ask]:
        is_one_word = len(clause.wanted) == 1 and is_word(clause.wanted[0])
        return [Ask(clause), Ask(clause, "tag")] if is_one_word else [Ask(clause)]

    def _position(self, moment: datetime) -> int:
        return int(moment.timestamp())

    def _moment(self, position: int) -> datetime:
        return datetime.fromtimestamp(position, UTC)

    def _fetch(self, asks: Sequence[Ask], low: int, high: int, wanted: int, cursor: Any) -> Page:
        ask = asks[0]
        words = [
            f"#{t.text}" if ask.route == "tag" else f'"{t.text}"' if len(t.tokens) > 1 else t.text
            for t in ask.clause.wanted
        ]
        parameters = {"q": " ".join(words), "sort": "latest", "limit": self.settings.page_size}
        parameters |= {"until": iso(self._moment(high))} | (
            {"since": iso(self._moment(low))} if low > self._position(DAWN) else {}
        )
        # Cursors run out and do not last, so pages step back by time. A page's last second is asked for
        # again, and the cursor only serves to get past a second with more than a page of posts.
        views: list[Any] = []
        while True:
            reply = self._search(parameters)
            views += reply["posts"]
            positions = {view["uri"]: self._position(_sorted_at(view)) for view in views}
            is_last = reply.get("cursor") in (None, "", parameters.get("cursor"))
            reached = low if is_last else positions[views[-1]["uri"]] + 1 if views else high
            if reached < high:
                return Page([ask], frame_of(views), max(low, reached), positions=positions)
            parameters["cursor"] = reply["cursor"]

    def _line(self, patience: Patience) -> Line:
        return Jetstream(self)


def _sorted_at(view: dict[str, Any]) -> datetime:
    indexed = to_utc(view["indexedAt"])
    try:
        return min(indexed, to_utc(view["record"].get("createdAt", "")))
    except TorhidError:  # The author's app writes that time, and may write anything.
        return indexed


class Jetstream(Line):
    """Every post on the network, with no login. Version 1 of its protocol is frozen and still served."""

    is_firehose = True
    _connection: ClientConnection | None = None

    def __init__(self, service: Bluesky) -> None:
        self._service, self.title = service, service.title
        self._server = origin(service.stream_server)
        self.replays = service.settings.replay_hours * 3600
        self._size_limit: dict[str, int] = {}
        self._earliest = 0.0

    def track(self, query: Query) -> None:
        """Jetstream has no filter."""

    def run(self, heard: float | None, opened: Callable[[], None], emit: Emit) -> None:
        timeout = self._service.settings.timeout
        cursor = {} if heard is None else {"cursor": int(max(heard - OVERLAP, self._earliest) * 1e6)}
        path = "/subscribe?" + urlencode({"wantedCollections": POSTS, **cursor, **self._size_limit})
        heard = heard or time.time()
        try:
            with websocket(self._server, path, timeout, self._service.diagnose) as self._connection:
                opened()
                while True:
                    # A reconnection would replay an unreadable event for ever.
                    with suppress(Retry):
                        event = parsed(self._connection.recv(timeout, decode=False))
                        # A replayed event is as old as it says, however late it comes.
                        heard = event.get("time_us", 0) / 1e6 or heard
                        emit(event, heard)
        except TooLarge as fault:
            self._step_past(fault, heard, emit)
            raise

    def _step_past(self, fault: TooLarge, heard: float, emit: Emit) -> None:
        """Have the server leave out events that are too large or, if it does not, give up the replay.

        It is not asked to from the start, since it would not say that it had.
        """
        since, now = datetime.fromtimestamp(heard, UTC), datetime.now(UTC)
        if self._size_limit:
            self._earliest = now.timestamp()
            emit(Gap(since, now, f"{fault}, and cannot replay what came after it"), self._earliest)
        else:
            self._size_limit = {"maxMessageSizeBytes": LARGEST_MESSAGE}
            emit(Gap(since, now, f"{fault}; only events of that size are left out, from now on"), heard)

    def cut(self) -> None:
        if self._connection:
            self._connection.close()

    def decode(self, messages: list[Any]) -> Batch:
        latest, edited, deleted, departed = {}, [], [], []
        for event in messages:
            commit = event.get("commit", {})
            if commit.get("collection") == POSTS:
                post = f"at://{event['did']}/{POSTS}/{commit['rkey']}"
                if commit["operation"] == "delete":
                    deleted.append(post)
                else:
                    latest[post] = event
                if commit["operation"] == "update":
                    edited.append(post)
            # Other states, such as throttled, are the relay's trouble and not the author's wish.
            elif event.get("kind") == "account" and _has_left(event["account"]):
                departed.append(event["did"])
        posts = frame_of(latest.values())
        revised = posts.filter(posts["id"].is_in(edited)) if edited else None
        return Batch(Archive.of(posts), edited=revised, deleted=deleted, departed=departed)


def _has_left(account: dict[str, Any]) -> bool:
    return account.get("active") is False and account.get("status") not in ("throttled", "desynchronized")


SERVICE = Bluesky
