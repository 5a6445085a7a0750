"""Prices, limits and time-outs. Services change theirs, so each is a setting."""

from dataclasses import dataclass

from torhid.methods.settings import Settings, setting


@dataclass(frozen=True)
class SourceSettings(Settings):
    """Settings of every live source."""

    timeout: float = setting(30.0, "Seconds of silence after which a request or stream is given up", low=0.05)
    retries: int = setting(6, "Further tries after a server or network fault", low=0)
    backoff: float = setting(1.0, "Factor on the pauses between those tries", low=0.001)
    stream_server: str | None = setting(None, "Address of the stream, if it is not the usual one")


@dataclass(frozen=True)
class XSettings(SourceSettings):
    """Settings of X."""

    full_archive: bool = setting(False, "Search back to 2006, and not only the last days")
    whole_retweets: bool = setting(
        False, "Also buy the posts referred to, so that retweets are not cut short"
    )
    post_price: float = setting(0.005, "Dollars for each post read", low=1e-9)
    count_price: float | None = setting(None, "Dollars for each count (0.005; full archive 0.01)", low=0)
    recent_days: float = setting(7.0, "Days that recent search reaches back", low=1)
    page_size: int | None = setting(None, "Most posts in a page (100; full archive 500)", low=20)
    query_length: int | None = setting(None, "Most characters in a query (512; full archive 1,024)", low=20)
    rule_length: int = setting(1_024, "Most characters in a stream rule", low=20)


@dataclass(frozen=True)
class BlueskySettings(SourceSettings):
    """Settings of Bluesky."""

    page_size: int = setting(100, "Most posts in a page", low=1)
    replay_hours: float = setting(36.0, "Hours that Jetstream can replay", low=0)


@dataclass(frozen=True)
class MastodonSettings(SourceSettings):
    """Settings of Mastodon."""

    page_size: int = setting(40, "Most posts in a page", low=1)
