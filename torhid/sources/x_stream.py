"""The filtered stream of X, and our own share of the rules that an account's projects hold in common."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tweepy

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.query import Query
from torhid.readers import frame_of
from torhid.sources import x_api, x_query
from torhid.sources.clauses import Clause, clauses
from torhid.sources.feed import Batch, Emit, Line, parsed
from torhid.sources.patience import Patience, Retry
from torhid.sources.service import Service
from torhid.sources.settings import XSettings


class _Client(tweepy.StreamingClient):  # type: ignore[misc]
    """Connects once. tweepy's own loop would retry a bad key for ever, and swallow errors."""

    failure: Exception | None = None

    def on_exception(self, exception: Exception) -> None:
        self.failure = exception

    def on_connection_error(self) -> None:
        raise Retry("The stream from X broke off or went silent")

    def on_closed(self, response: Any) -> None:
        self.disconnect()


class XLine(Line):
    """Rules carry a tag that belongs to one archive. No rule without that tag is ever touched."""

    is_filtered = True

    def __init__(self, service: Service[XSettings], patience: Patience) -> None:
        self._service, self.title, self.weight = service, service.title, x_api.weight(service.settings)
        ledger = service.holdings.ledger
        # The tag outlasts a kill, so that the next run clears up the rules that were left.
        self._tag = ledger.get("rule tag") or f"torhid-{secrets.token_hex(6)}"
        ledger.put({"rule tag": self._tag})
        self._rules, self._client = (_Client("hidden", return_type=dict) for _ in range(2))
        x_api.connect(self._rules, service, patience)
        self._gateway = x_api.connect(self._client, service, patience)
        self._values: list[str] = []
        self._clauses: list[Clause] = []
        self._ids: set[str] = set()
        self._changing = threading.Lock()

    def track(self, query: Query) -> None:
        length = self._service.settings.rule_length
        self._set_rules([x_query.write([clause], length)[0] for clause in clauses(query)])
        self._clauses = clauses(query)

    def release(self) -> None:
        # The stream's own patience has been stopped by now, and would have had no end.
        x_api.connect(self._rules, self._service, Patience(1, self._service.settings.backoff))
        try:
            self._set_rules([])
        except TorhidError as error:
            self._service.note(f"The stream rules tagged {self._tag} could not be removed: {error}")

    def run(self, heard: float | None, opened: Callable[[], None], emit: Emit) -> None:
        service, client = self._service, self._client

        def on_data(line: bytes) -> None:
            message = parsed(line)
            if "data" in message:
                if not service.budget.charge(x_api.cost(message)):
                    client.disconnect()
                emit(message)

        # X sends without being asked, so the price of its next message is set aside all along.
        with service.budget.reserve(self.weight) as next_message:
            if next_message.posts < self.weight:
                raise Retry("The rest of the cap is set aside for a search")
            if client.failure:
                self._set_rules()
            client.failure, client.on_connect, client.on_data = None, opened, on_data
            client.on_keep_alive = lambda: emit(None)
            client.filter(**x_api.fields(service.settings))
        if client.failure:
            raise client.failure

    def cut(self) -> None:
        self._client.disconnect()
        if self._gateway.streaming is not None:
            # Raised if the line has ended by itself.
            with suppress(OSError, RuntimeError, ValueError):
                self._gateway.streaming.raw.shutdown()

    def decode(self, messages: list[Any]) -> Batch:
        with self._changing:
            ours = [
                m for m in messages if any(str(r["id"]) in self._ids for r in m.get("matching_rules", ()))
            ]
        if len(ours) < len(messages):
            self._service.note(
                "Other rules of this X project share the stream. Their posts count against the cap, and "
                "are not stored."
            )
        posts = Archive.of(frame_of(ours).unique("id", maintain_order=True))
        earlier = x_api.superseded(message["data"] for message in ours)
        return Batch(x_query.unbarred(posts, self._clauses), deleted=earlier)

    def _listed(self) -> list[dict[str, Any]]:
        rules, token = [], None
        while True:
            reply = self._rules._make_request(
                "GET", "/2/tweets/search/stream/rules", {"pagination_token": token}, ("pagination_token",)
            )
            rules += reply.get("data", [])
            if not (token := reply.get("meta", {}).get("next_token")):
                return rules

    def _set_rules(self, values: list[str] | None = None) -> None:
        with self._changing:
            values = self._values if values is None else values
            rules = self._listed()
            # X refuses a second rule with the same text, so someone else's is shared as it stands.
            present = {rule["value"] for rule in rules}
            if missing := [tweepy.StreamRule(value, self._tag) for value in values if value not in present]:
                for error in self._rules.add_rules(missing).get("errors", ()):
                    if not str(error.get("type")).endswith("duplicate-rules"):
                        reason = {"detail": f"{error.get('title')} {error.get('value', '')}"}
                        raise self._service.refusal(
                            "refused a stream rule", reason, "Use fewer or other keywords."
                        )
                rules = self._listed()
            # Ids are kept after their rules have gone, for the posts that are still on their way.
            self._ids |= {str(rule["id"]) for rule in rules if rule["value"] in values}
            if stale := [r["id"] for r in rules if r.get("tag") == self._tag and r["value"] not in values]:
                self._rules.delete_rules(stale)
            self._values = values
