"""X, through tweepy: recent and full-archive search, counts and the filtered stream."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import polars as pl
import tweepy

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.posts import Moment
from torhid.query import QueryLike, Term, parse
from torhid.readers import frame_of
from torhid.readers.ids import x_time
from torhid.sources import x_api, x_query
from torhid.sources.clauses import Clause, clauses, telltale
from torhid.sources.patience import CROWDED, Patience, Retry
from torhid.sources.service import DAWN, Ask, Page, Service, iso
from torhid.sources.settings import XSettings
from torhid.sources.transport import rate_limit
from torhid.sources.x_stream import XLine

SMALLEST_PAGE = 10
# A position is a post's second and then its id, since ids from before 2011 hold no time.
_SECOND = 2**64
# Later ids count milliseconds in steps of this size.
_ID_TICK = 2**22


@dataclass(frozen=True)
class _Cursor:
    """A search that began at the position `high`, and the token for its next page."""

    query: str
    high: int
    stretch: tuple[int, dict[str, str]]
    token: str | None = None


class X(Service[XSettings]):
    """Every post read costs money, so all that X sends for a query is stored."""

    name, title, home = "x", "X", "https://api.x.com"
    settings_type = XSettings
    charges = True
    settling = timedelta(0)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        settings, full = self.settings, self.settings.full_archive
        self._scope = "all" if full else "recent"
        self._page_size = settings.page_size or (500 if full else 100)
        self._query_length = settings.query_length or (1_024 if full else 512)
        price = (0.01 if full else 0.005) if settings.count_price is None else settings.count_price
        # Counts are paid from the same cap, so that the estimate holds.
        self._posts_per_count = math.ceil(round(price / settings.post_price, 6))
        self._weight = x_api.weight(settings)
        if self.max_posts is None:
            raise TorhidError(
                f"X charges ${settings.post_price:g} for each post, so it is never read without a cap. "
                "Give --max-posts (in Python, max_posts)."
            )
        if self.exhausted:
            raise TorhidError(
                f"X sends no page under {SMALLEST_PAGE * self._weight} posts. Raise the cap to that."
            )

    @property
    def exhausted(self) -> bool:
        return self.remaining < SMALLEST_PAGE * self._weight

    def estimate(self) -> str:
        price, cap = self.settings.post_price, self.max_posts or 0
        return f"X: at most {cap:,} posts at ${price:g} each, so at most {self._dollars(cap)}."

    def spending(self) -> str:
        return f"Read {self.read:,} posts from X, for about {self._dollars(self.read)}."

    def count(self, query: QueryLike, since: Moment | None = None, until: Moment | None = None) -> int | None:
        """Return X's own count, or None if the query is too long for one request or the cap is reached."""
        wanted = clauses(parse(query))
        start, end = self._window(since, until)
        self._report_horizon([Ask(clause) for clause in wanted], since, start)
        if not wanted or start >= end:
            return 0
        written = x_query.write(wanted, 10**9)[0]
        if len(written) > self._query_length:
            return None
        request = getattr(self._client, f"get_{self._scope}_tweets_count")
        total = 0
        paging: dict[str, str] = {}
        # The start must still be within reach after a rate limit has been waited out.
        window = self._times(self._position(start), self._position(end), timedelta(minutes=20))
        while True:
            self.patience.pause(0)
            with self.budget.reserve(self._posts_per_count) as price:
                if price.posts < self._posts_per_count:
                    self.note_cap()
                    return None
                meta = request(written, granularity="day", **paging, **window).get("meta", {})
                price.cost = price.posts
            total += int(meta.get("total_tweet_count", meta.get("total_post_count", 0)))
            if not (token := meta.get("next_token")):
                return total
            paging = {"next_token": token}

    def diagnose(self, status: int, headers: Mapping[str, str], body: dict[str, Any]) -> Exception:
        kind = str(body.get("type", "")).rsplit("/", 1)[-1]
        if status == 401:
            return self.refusal("rejected the key", body, f"Check {x_api.KEY} against the developer console.")
        if status == 402:
            return self.refusal("has no credit left for this key", body, "Buy credit, then run this again.")
        if status == 403 and kind == "credits":
            until = f", or wait until {body['reset_date']}" if "reset_date" in body else ""
            return self.refusal("has reached the account's spending limit", body, f"Raise it{until}.")
        if status == 403:
            return self.refusal("does not let this app do that", body, "Enrol it in the developer console.")
        if kind == "usage-capped":
            return self.refusal(
                "has reached the account's monthly cap", body, "Wait for the next billing month."
            )
        if status == 409:
            return Retry("X has lost the stream's rules")
        if kind == "streaming-connection" or "connection_issue" in body:
            return Retry("X allows one stream at a time, and another is open", CROWDED)
        if status == 429 and headers.get("x-rate-limit-remaining", "0") != "0":
            return Retry("X allows one request a second", (1, 64))
        if status == 429:
            reset = headers.get("x-rate-limit-reset")
            return rate_limit(self.title, float(reset) if reset else None, headers)
        return super().diagnose(status, headers, body)

    @cached_property
    def _client(self) -> Any:
        client = tweepy.Client("hidden", return_type=dict)
        x_api.connect(client, self, self.patience)
        return client

    def _dollars(self, posts: int) -> str:
        return f"${math.ceil(round(posts * self.settings.post_price * 100, 6)) / 100:,.2f}"

    def reach(self) -> tuple[datetime, datetime]:
        now = datetime.now(UTC)
        first = now - timedelta(days=self.settings.recent_days, minutes=-1)
        return DAWN if self.settings.full_archive else first, now - timedelta(seconds=30)

    def _asks(self, clause: Clause) -> list[Ask]:
        x_query.write([clause], self._query_length)
        return [Ask(clause)]

    def _position(self, moment: datetime) -> int:
        return int(moment.timestamp()) * _SECOND

    def _moment(self, position: int) -> datetime:
        return datetime.fromtimestamp(position // _SECOND, UTC)

    def _is_out_of_reach(self, position: int, soon: timedelta = timedelta(0)) -> bool:
        return not self.settings.full_archive and self._moment(position) <= self.reach()[0] + soon

    def _times(self, low: int, high: int, soon: timedelta = timedelta(0)) -> dict[str, str]:
        """Bound a request by whole seconds. X refuses a start that it cannot reach, but needs none there."""
        start = {} if self._is_out_of_reach(low, soon) else {"start_time": iso(self._moment(low))}
        return start | {"end_time": iso(self._moment(high + _SECOND - 1))}

    def _stretch(self, low: int, high: int) -> tuple[int, dict[str, str]]:
        """Say how far down from `high` one request can go, and give its bounds.

        X has refused ids together with times. So whole seconds are asked for by time, and the rest of a
        second in which an earlier page ended by ids alone.
        """
        top_second = (high - 1) // _SECOND * _SECOND
        if high % _SECOND or low > top_second:
            low = max(low, top_second)
            if ids := _ids_of_second(high if high % _SECOND else low):
                first, end = low % _SECOND or ids.start, high % _SECOND or ids.stop
                return low, {"since_id": str(first - 1), "until_id": str(end)}
        else:
            low += -low % _SECOND
        return low, self._times(low, high)

    def _fetch(self, asks: Sequence[Ask], low: int, high: int, wanted: int, cursor: Any) -> Page:
        low, spare = self._stored_terms(asks, low, high)
        query, fitted = x_query.write([ask.clause for ask in asks], self._query_length, spare)
        asks = asks[:fitted]
        if self._is_out_of_reach(high):
            return Page(asks, frame_of([]), low)
        # A token holds only for the very request that it came from.
        if cursor is None or (query, self._stretch(low, cursor.high)) != (cursor.query, cursor.stretch):
            cursor = _Cursor(query, high, self._stretch(low, high))
        if (reply := self._buy(cursor, wanted)) is None:
            return Page(asks, frame_of([]), high)
        data, reached = reply.get("data", ()), cursor.stretch[0]
        if self.holdings.store is not None and (earlier := x_api.superseded(data)):
            self.holdings.store.remove(earlier)
        if token := reply.get("meta", {}).get("next_token"):
            places = (self._position(datetime.fromisoformat(p["created_at"])) + int(p["id"]) for p in data)
            reached = max(reached, min([high, *places]))
        kept = x_query.unbarred(Archive.of(frame_of([reply])), [ask.clause for ask in asks])
        return Page(asks, kept.to_polars(), reached, replace(cursor, token=token) if token else None)

    def _stored_terms(self, asks: Sequence[Ask], low: int, high: int) -> tuple[int, list[Term]]:
        """List the terms that mark these asks' stored posts below `high`, and say how far down that holds."""
        ledger, terms = self.holdings.ledger, []
        for key in ledger.asked():
            (stored,) = clauses(parse(key.removeprefix("search ")))
            if term := telltale(stored, [ask.clause for ask in asks]):
                reach = ledger.reach(key, high)
                terms += [term] if reach < high else []
                low = max(low, reach) if reach < high else ledger.next_stored(key, high, low)
        return low, list(dict.fromkeys(terms))

    def _buy(self, cursor: _Cursor, wanted: int) -> dict[str, Any] | None:
        """Ask for a page. Return None if the cap or the horizon has moved, so that it is planned afresh."""
        request = getattr(self._client, f"search_{self._scope}_tweets")
        low, bounds = cursor.stretch
        was_in_reach = not self._is_out_of_reach(low)
        with self.budget.reserve(self._size(wanted) * self._weight) as price:
            if (size := price.posts // self._weight) < SMALLEST_PAGE:
                return None
            parameters = bounds | x_api.fields(self.settings)
            try:
                reply = dict(request(cursor.query, max_results=size, next_token=cursor.token, **parameters))
            except TorhidError:
                if was_in_reach and self._is_out_of_reach(low):
                    return None
                raise
            price.cost = x_api.cost(reply)
        if "meta" not in reply and "data" not in reply:
            raise self.refusal("sent no page of results", reply, "Run this again to go on.")
        return reply

    def _size(self, wanted: int) -> int:
        allowed = self.remaining // self._weight
        target = max(min(wanted, allowed), SMALLEST_PAGE)
        # A rest too small for a page of its own could not be asked for.
        return target if target <= self._page_size else min(self._page_size, target - SMALLEST_PAGE)

    def _line(self, patience: Patience) -> XLine:
        return XLine(self, patience)


def _ids_of_second(position: int) -> range | None:
    """Give all ids of the second in which a post lies, if its id holds that time."""
    second, post = divmod(position, _SECOND)
    written = pl.select(x_time(pl.lit(str(post)))).item()
    if written is None or int(written.timestamp()) != second:
        return None
    first = post // _ID_TICK - written.microsecond // 1000
    return range(first * _ID_TICK, (first + 1000) * _ID_TICK)


SERVICE = X
