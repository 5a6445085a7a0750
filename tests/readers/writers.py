"""Invented posts, written as each tool writes them. The contract test and the benchmark share these."""

import csv
import gzip
import html
import io
import itertools
import random
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import orjson
import polars as pl

START = datetime(2023, 3, 1, tzinfo=UTC)


class Post(NamedTuple):
    id: str
    text: str
    time: datetime
    author: str

    @property
    def escaped(self):
        return html.escape(self.text, quote=False)

    @property
    def iso(self):
        return f"{self.time:%Y-%m-%dT%H:%M:%S}.000Z"

    @property
    def classic(self):
        return f"{self.time:%a %b %d %H:%M:%S +0000 %Y}"

    @property
    def plain_time(self):
        return f"{self.time:%Y-%m-%d %H:%M:%S}"

    @property
    def epoch(self):
        return int(self.time.timestamp())

    @property
    def uri(self):
        return f"at://did:plc:{self.author}/app.bsky.feed.post/{self.id}"


def x_id(time, number=1):
    return str((int(time.timestamp() * 1000) - 1_288_834_974_657 << 22) + (321 << 12) + number)


def posts_of(texts):
    times = (START + timedelta(seconds=7 * number) for number in itertools.count())
    return [
        Post(x_id(time), text, time, f"user{n % 5003}")
        for n, (text, time) in enumerate(zip(texts, times, strict=False))
    ]


def many_posts(count):
    """Posts of a tweet's length that all differ, with a vocabulary that keeps growing."""
    chance = random.Random(0)

    def word():
        rank = int(chance.paretovariate(0.28))
        return "".join(
            "etaoinshrdlucmfwypvbgkqjxé"[int(d) + 2 * place % 17]
            for place, d in enumerate(f"{rank * 7919 % 10**9}")
        )

    def text():
        words = [word() for _ in range(chance.randint(6, 20))]
        extras = [
            f"#{word()}",
            f"@user{chance.randrange(99_999)}",
            f"https://t.co/{chance.getrandbits(40):x}",
            "&",
            "🌧",
        ]
        return " ".join([*words, *(each for each in extras if chance.random() < 0.35)])

    return posts_of(text() for _ in range(count))


def json_lines(records):
    return b"".join(orjson.dumps(record) + b"\n" for record in records)


def table(rows, **dialect):
    out = io.StringIO()
    rows = iter(rows)
    first = next(rows)
    writer = csv.writer(out, **dialect)
    writer.writerows([first, first.values()])
    writer.writerows(row.values() for row in rows)
    return out.getvalue().encode()


def pages(posts, size=100):
    return (posts[start : start + size] for start in range(0, len(posts), size))


def _spans(post, key):
    return [{"start": m.start(), "end": m.end(), key: m[1]} for m in re.finditer(r"#(\w+)", post.escaped)]


def v1(post):
    user = {
        "id": 7,
        "id_str": "7",
        "screen_name": post.author,
        "description": "Invented " * 9,
        "verified": False,
    }
    user |= {f"{name}_count": 12 for name in ("followers", "friends", "listed", "favourites", "statuses")}
    return {
        "created_at": post.classic,
        "id": int(post.id),
        "id_str": post.id,
        "text": post.escaped[:20] + "…",
        "truncated": True,
        "extended_tweet": {"full_text": post.escaped, "entities": {"hashtags": _spans(post, "text")}},
        "user": user,
        "entities": {"hashtags": [], "urls": [], "user_mentions": []},
        "in_reply_to_status_id": None,
        "retweet_count": 0,
        "lang": "en",
    }


def v2(post, word="tweet"):
    return {
        "id": post.id,
        "text": post.escaped[:20] + "…",
        f"note_{word}": {"text": post.escaped},
        f"edit_history_{word}_ids": [post.id],
        "created_at": post.iso,
        "author_id": post.author[4:],
        "conversation_id": post.id,
        "lang": "en",
        "possibly_sensitive": False,
        "reply_settings": "everyone",
        "entities": {"hashtags": _spans(post, "tag")},
        "public_metrics": {"retweet_count": 1, "reply_count": 0, "like_count": 3, "quote_count": 0},
    }


def v2_user(post):
    counts = {"followers_count": 9, "following_count": 9, "tweet_count": 9, "listed_count": 0}
    return {
        "id": post.author[4:],
        "username": post.author,
        "description": "Invented " * 9,
        "public_metrics": counts,
    }


def v2_page(posts, word="tweet"):
    includes = {"users": [v2_user(post) for post in posts]}
    return {
        "data": [v2(post, word) for post in posts],
        "includes": includes,
        "meta": {"result_count": len(posts)},
    }


def web(post):
    return {
        "__typename": "Tweet",
        "rest_id": post.id,
        "core": {"user_results": {"result": {"rest_id": "7", "legacy": {"screen_name": post.author}}}},
        "note_tweet": {"note_tweet_results": {"result": {"text": post.escaped}}},
        "legacy": {"full_text": post.escaped[:20], "created_at": post.classic, "lang": "en"},
    }


def bluesky_record(post):
    return {"$type": "app.bsky.feed.post", "text": post.text, "createdAt": post.iso, "langs": ["en"]}


def bluesky_view(post):
    author = {"did": f"did:plc:{post.author}", "handle": post.author}
    return {
        "uri": post.uri,
        "cid": "bafy",
        "author": author,
        "record": bluesky_record(post),
        "indexedAt": post.iso,
    }


def _commit(post):
    return {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": post.id,
        "record": bluesky_record(post),
    }


def jetstream_v1(post):
    return {
        "did": f"did:plc:{post.author}",
        "time_us": post.epoch * 10**6,
        "kind": "commit",
        "commit": _commit(post),
    }


def jetstream_v2(post):
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": f"did:plc:{post.author}"}
    return {"$type": "message", "payload": payload | {"seq": 1, "time": post.iso} | _commit(post)}


def mastodon(post):
    linked = re.sub(
        r"#(\w+)", r'<a href="https://a.example/tags/x" class="hashtag">#<span>\1</span></a>', post.escaped
    )
    return {
        "id": post.id[-9:],
        "uri": f"https://a.example/statuses/{post.id}",
        "created_at": post.iso,
        "content": "<p>" + linked.replace("\n", "<br />") + "</p>",
        "account": {"acct": post.author, "url": f"https://a.example/@{post.author}"},
        "spoiler_text": "",
        "reblog": None,
        "language": "en",
    }


def flat(post):
    return {"id": post.id, "text": post.text, "created_at": post.iso, "author": post.author}


def parquet(posts):
    out = io.BytesIO()
    pl.DataFrame(map(flat, posts)).write_parquet(out)
    return out.getvalue()


def xlsx(rows, above=0):
    from xlsxwriter import Workbook

    out = io.BytesIO()
    settings = {
        "strings_to_urls": False,
        "strings_to_formulas": False,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    with Workbook(out, settings) as book:
        # A fixed date, so that the same rows give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, above):
            sheet.write_row(number, 0, row)
    return out.getvalue()


class Writer(NamedTuple):
    write: Callable
    platform: str | None = "x"
    id: Callable | None = lambda post: post.id
    author: Callable = lambda post: post.author


def _rows(row, platform="x", **more):
    return Writer(lambda posts: table(map(row, posts)), platform, **more)


def _lines(record, platform="x", **more):
    return Writer(lambda posts: json_lines(map(record, posts)), platform, **more)


def _zeeschuimer(site, data):
    return lambda post: {"source_platform": site, "item_id": post.id, "data": data(post)}


def _cells(names, *values):
    return dict(zip(names.split(), values, strict=True))


def _twint(post):
    local = post.time + timedelta(hours=1)
    names = "id created_at date time timezone username tweet language"
    times = f"{local:%F %T} W. Europe Standard Time", f"{local:%F}", f"{local:%T}", "+0100"
    return _cells(names, post.id, *times, post.author, post.escaped, "en")


_BLUESKY = {"platform": "bluesky", "id": lambda post: post.uri}
_JETSTREAM = _BLUESKY | {"author": lambda post: f"did:plc:{post.author}"}

WRITERS = {
    "CSV": _rows(flat),
    "CSV, gzipped": Writer(lambda posts: gzip.compress(table(map(flat, posts)), 1)),
    "TSV": Writer(lambda posts: table(map(flat, posts), delimiter="\t")),
    "JSON lines": _lines(flat),
    "JSON array": Writer(lambda posts: orjson.dumps(list(map(flat, posts)), option=orjson.OPT_INDENT_2)),
    "Parquet": Writer(parquet),
    "xlsx": Writer(
        lambda posts: xlsx([list(flat(posts[0])), *(list(flat(post).values()) for post in posts)])
    ),
    "X v1.1 lines": _lines(v1),
    "X v1.1 array": Writer(lambda posts: orjson.dumps(list(map(v1, posts)))),
    "X v1.1 search pages": Writer(
        lambda posts: json_lines({"statuses": list(map(v1, page))} for page in pages(posts))
    ),
    "X v2 pages": Writer(lambda posts: json_lines(map(v2_page, pages(posts)))),
    "X v2 pages, post vocabulary": Writer(
        lambda posts: json_lines(v2_page(page, "post") for page in pages(posts))
    ),
    "X v2 stream": _lines(
        lambda p: {"data": v2(p), "includes": {"users": [v2_user(p)]}, "matching_rules": []}
    ),
    "twarc2 flattened": _lines(lambda p: v2(p) | {"author": v2_user(p)}),
    "X web": _lines(lambda p: {"__typename": "TweetWithVisibilityResults", "tweet": web(p)}),
    "X personal archive": Writer(
        lambda posts: (
            b"window.YTD.tweets.part0 = "
            + orjson.dumps([{"tweet": v1(p) | {"user": None}} for p in posts], option=orjson.OPT_INDENT_2)
        ),
        author=lambda post: None,
    ),
    "Bluesky post views": _lines(bluesky_view, **_BLUESKY),
    "Bluesky search pages": Writer(
        lambda posts: json_lines({"posts": list(map(bluesky_view, page))} for page in pages(posts)),
        **_BLUESKY,
    ),
    "Jetstream v1": _lines(jetstream_v1, **_JETSTREAM),
    "Jetstream v2": _lines(jetstream_v2, **_JETSTREAM),
    "Mastodon": _lines(
        mastodon,
        "mastodon",
        id=lambda p: f"https://a.example/statuses/{p.id}",
        author=lambda p: f"{p.author}@a.example",
    ),
    "snscrape JSON lines": _lines(
        lambda p: _cells(
            "id date rawContent user lang", int(p.id), p.iso, p.escaped, {"username": p.author}, "en"
        )
    ),
    "Zeeschuimer, X": _lines(_zeeschuimer("twitter.com", web)),
    "Zeeschuimer, TikTok": _lines(
        _zeeschuimer(
            "tiktok.com",
            lambda p: _cells("id desc createTime author", p.id, p.text, p.epoch, {"uniqueId": p.author}),
        ),
        "tiktok",
    ),
    "Zeeschuimer, Instagram": _lines(
        _zeeschuimer(
            "instagram.com",
            lambda p: _cells(
                "id caption taken_at user", p.id, {"text": p.text}, p.epoch, {"username": p.author}
            ),
        ),
        "instagram",
    ),
    "twarc-csv": _rows(
        lambda p: _cells(
            "id conversation_id referenced_tweets.retweeted.id retweeted_username "
            "created_at text author.username",
            *(p.id, p.id, "", "", p.iso, p.escaped.replace("\n", r"\n"), p.author),
        )
    ),
    "minet, X": _rows(
        lambda p: _cells(
            "id timestamp_utc local_time user_screen_name text",
            p.id,
            f"{p.epoch}.0",
            "2001-01-01T00:00:00",
            p.author,
            p.text,
        )
    ),
    "minet, Bluesky": _rows(
        lambda p: _cells(
            "uri timestamp_utc user_did user_handle text original_text",
            p.uri,
            p.epoch,
            "did:plc:a",
            p.author,
            "quoted",
            p.text,
        ),
        **_BLUESKY,
    ),
    "TAGS": _rows(
        lambda p: _cells(
            "id_str from_user text created_at time",
            p.id,
            p.author,
            p.escaped,
            p.classic,
            "01/02/2001 10:00:00",
        )
    ),
    "rtweet": _rows(
        lambda p: _cells(
            "status_id created_at screen_name text is_retweet retweet_text",
            f"x{p.id}",
            p.plain_time,
            p.author,
            p.escaped,
            "FALSE",
            "NA",
        )
    ),
    "twint": _rows(_twint),
    "snscrape CSV": _rows(
        lambda p: _cells(
            "id date content renderedContent username",
            p.id,
            f"{p.plain_time}+00:00",
            p.escaped,
            "shown",
            p.author,
        )
    ),
    "DMI-TCAT": _rows(
        lambda p: _cells(
            "id time created_at from_user_name text",
            p.id,
            p.epoch,
            "2001-01-01 00:00:00",
            p.author,
            p.escaped,
        )
    ),
    "4CAT": _rows(lambda p: _cells("id timestamp author body", p.id, p.plain_time, p.author, p.text)),
}
