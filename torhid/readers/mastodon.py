"""Mastodon's statuses."""

from collections.abc import Iterator
from html.parser import HTMLParser
from urllib.parse import urlsplit

from torhid.readers.records import Format, Post, Record, retweet_text


class _Text(HTMLParser):
    """Joins inline elements with nothing between them, since a hashtag or a link spans several."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("br", "li"):
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("p", "blockquote", "pre", "ul", "ol", "h1", "h2", "h3"):
            self.pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def _text(status: Record) -> str:
    parser = _Text()
    parser.feed(status["content"])
    parser.close()
    return f"{status.get('spoiler_text') or ''}\n\n{''.join(parser.pieces)}".strip()


def _author(status: Record) -> str | None:
    """Name an account with its server, which a server leaves out for its own."""
    name: str | None = status["account"].get("acct") or status["account"].get("username")
    host = urlsplit(status["account"].get("url") or "").hostname
    return f"{name}@{host}" if name and host and "@" not in name else name


def _status(status: Record) -> Iterator[Post]:
    boosted = status.get("reblog")
    shown = boosted or status
    text = retweet_text(_author(shown), _text(shown)) if boosted else _text(shown)
    # `id` is local to one server. `tags` repeats the text's hashtags without accents, so it is not used.
    identity = status.get("uri") or status["id"]
    lang = shown.get("language")
    yield Post(identity, text, status.get("created_at"), _author(status), lang, "mastodon", bool(boosted))


STATUS = Format({"account"}, lambda each: "content" in each and isinstance(each["account"], dict), _status)
