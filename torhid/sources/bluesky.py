"""Bluesky: search through the account's server, and Jetstream matched locally."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import requests
from websockets.sync.client import ClientConnection

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import to_utc
from torhid.query import Query
from torhid.readers import frame_of
from torhid.sources.access import origin
from torhid.sources.clauses import Clause, is_word
from torhid.sources.feed import Batch, Line, parsed
from torhid.sources.patience import Patience, Retry
from torhid.sources.service import DAWN, Ask, Page, Service, iso
from torhid.sources.settings import BlueskySettings
from torhid.sources.transport import rate_limit, websocket

HANDLE, PASSWORD = "BLUESKY_HANDLE", "BLUESKY_APP_PASSWORD"
JETSTREAM = "https://jetstream2.us-east.bsky.network"
POSTS = "app.bsky.feed.post"
#: A stream resumes this many seconds early, in case events came out of order.
OVERLAP = 5


class _Expired(TorhidError):
    """A token is too old."""


class Bluesky(Service[BlueskySettings]):
    """Its search grammar is unspecified, so it is asked for one clause at a time, and negations are ours."""

    name, title, home = "bluesky", "Bluesky", "https://bsky.social"
    settings_type = BlueskySettings
    _tokens: tuple[str, str] | None = None
    _bearer: str | None = None

    @property
    def can_search(self) -> bool:
        return self.keys.has(PASSWORD)

    def judge(self, status: int, headers: Mapping[str, str], body: dict[str, Any]) -> Exception:
        if body.get("error") == "ExpiredToken":
            return _Expired("Bluesky keeps saying that the login has expired. Check this machine's clock.")
        if status == 429:
            reset = headers.get("ratelimit-reset")
            return rate_limit(self.title, float(reset) if reset else None, headers)
        if status in (401, 403):
            return self.refusal("rejected the login", body, f"Check {HANDLE} and {PASSWORD}.")
        return super().judge(status, headers, body)

    @cached_property
    def _http(self) -> requests.Session:
        return self._session(self.server, lambda: self._bearer)

    def _call(self, verb: str, method: str, bearer: str | None, **request: Any) -> Any:
        self._bearer = bearer
        return self._http.request(verb, f"{self.server}/xrpc/{method}", **request).json()

    def _renew(self) -> str:
        if self._tokens:
            try:
                return self._keep(self._call("POST", "com.atproto.server.refreshSession", self._tokens[1]))
            except _Expired:
                pass
        login = {"identifier": self.keys.get(HANDLE).removeprefix("@"), "password": self.keys.get(PASSWORD)}
        return self._keep(self._call("POST", "com.atproto.server.createSession", None, json=login))

    def _keep(self, session: dict[str, str]) -> str:
        access, refresh = (self.keys.remember(name, session[name]) for name in ("accessJwt", "refreshJwt"))
        self._tokens = access, refresh
        return access

    def _search(self, parameters: dict[str, Any]) -> Any:
        access = self._tokens[0] if self._tokens else self._renew()
        try:
            return self._call("GET", "app.bsky.feed.searchPosts", access, params=parameters)
        except _Expired:
            return self._call("GET", "app.bsky.feed.searchPosts", self._renew(), params=parameters)

    def _asks(self, clause: Clause) -> list[Ask]:
        is_one_word = len(clause.wanted) == 1 and is_word(clause.wanted[0])
        return [Ask(clause), Ask(clause, "tag")] if is_one_word else [Ask(clause)]

    def _position(self, moment: datetime) -> int:
        return int(moment.timestamp())

    def _moment(self, position: int) -> datetime:
        return datetime.fromtimestamp(position, UTC)

    def _fetch(self, asks: Sequence[Ask], ahead: Sequence[Ask], low: int, high: int, wanted: int) -> Page:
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
            if reply.get("cursor") in (None, "", parameters.get("cursor")):
                return Page([ask], frame_of(views), low)
            if views and (reached := self._position(_sorted_at(views[-1])) + 1) < high:
                return Page([ask], frame_of(views), max(low, reached))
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
        usual = JETSTREAM if service.server == service.home else service.server
        self._server = origin(service.settings.stream_server or usual)
        self.replays = service.settings.replay_hours * 3600

    def track(self, query: Query) -> None:
        """Jetstream has no filter."""

    def run(self, heard: float | None, opened: Callable[[], None], emit: Callable[[Any], None]) -> None:
        timeout = self._service.settings.timeout
        cursor = {} if heard is None else {"cursor": int((heard - OVERLAP) * 1e6)}
        path = "/subscribe?" + urlencode({"wantedCollections": POSTS, **cursor})
        with websocket(self._server, path, timeout, self._service.judge) as self._connection:
            opened()
            while True:
                # A reconnection would replay an unreadable event for ever.
                with suppress(Retry):
                    emit(parsed(self._connection.recv(timeout, decode=False)))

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
