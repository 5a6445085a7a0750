"""Which column of a table is which: the usual names, and what particular tools do differently."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from torhid.readers.ids import MISSING

#: Their texts come as plain text or from parsed HTML, so an entity in one is what its author typed.
UNESCAPED_PLATFORMS = ["bluesky", "mastodon"]


@lru_cache(maxsize=8192)
def key(name: str) -> str:
    """Reduce a column's name to what does not vary: ``" Tweet_ID"`` gives ``tweetid``."""
    return re.sub(r"[\W_]", "", name).casefold()


def words(name: str) -> set[str]:
    """Split a column's name: ``"userCreated_at"`` gives user, created and at."""
    return set(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _keys(names: str) -> tuple[str, ...]:
    return tuple(map(key, names.split()))


#: Columns that hold the same text at several lengths, fullest first. Two groups in a table are ambiguous.
TEXT_GROUPS = [
    _keys("extended_tweet.full_text note_tweet.text full_text text"),
    _keys("rawContent content renderedContent"),
    *map(_keys, ["tweet_text", "tweet", "tweet_content", "post_text", "status_text", "body", "message"]),
    *map(_keys, ["record.text", "texto", "texte", "testo", "tekst", "текст", "本文"]),
]
#: Taken for the text only where no column above is.
LESSER_TEXTS = _keys(
    "post caption comment comment_text tweets original_tweet selftext desc toot sentence video_description "
    "textOriginal textDisplay comment_body mensaje mensagem comentario comentário contenido conteúdo "
    "contenu inhalt 微博正文 正文 内容"
)
TEXT_KEYS = frozenset(LESSER_TEXTS).union(*TEXT_GROUPS)

#: In a table of comments, these name the post that is commented on.
PARENT_IDS = _keys("post_id video_id status_id")

#: For each field, the usual names of its column. The first that a table has is used.
USUAL = {
    "id": _keys(
        "id_str tweet_id tweet_id_str status_id id comment_id reply_id post_id toot_id message_id video_id "
        "uri"
    ),
    "time": _keys(
        "created_at timestamp_utc created_utc tweet_created_at tweet_created post_created_at post_created "
        "datetime timestamp created published_at posted_at published create_time created_time tweet_date "
        "tweet_time post_date date_unixtime date time timestamp_ms"
    ),
    "clock": _keys("time"),
    "zone": _keys("timezone tz"),
    "author": _keys(
        "screen_name user_screen_name author.username user.username username author_handle user_handle "
        "handle author from_user user author_name author_id user_id commenter from sender sender_name "
        "usuario usuário autor auteur autore utilisateur utente "
        "nutzer benutzer verfasser gebruiker автор 用户昵称 用户名"
    ),
    "title": _keys("title"),
    "lang": _keys("lang language tweet_language"),
    "platform": _keys("platform source_platform"),
    "is_retweet": _keys("is_retweet"),
    "original": _keys("retweeted_status.extended_tweet.full_text retweeted_status.full_text retweet_text"),
}
KNOWN_KEYS = TEXT_KEYS.union(*USUAL.values())

#: A long id or a time, which no column is called.
DATUM = re.compile(
    r"['x]?\d{9,}(?:_\d+)?|\d[.,]\d+E\+\d\d|at://\S+"
    r"|(?:\w{3},? )?\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]\d\d?:[\w:.+ -]{2,30}"
    r"|[\w ,]{6,20} \d\d:\d\d:\d\d[\w +-]{0,15}"
)


def text_keys(text_column: str | None) -> frozenset[str]:
    """Return the keys that the text may have."""
    return frozenset([key(str(text_column))]) if text_column else TEXT_KEYS


def filled(cell: pl.Expr) -> pl.Expr:
    """Say which cells hold something."""
    return (~cell.cast(pl.String).is_in(MISSING)).fill_null(False)


#: Gives a column by its name in any spelling, or nulls.
Lookup = Callable[[str], pl.Expr]


@dataclass(frozen=True)
class Layout:
    """The table of one tool.

    Attributes
    ----------
    signature : str
        Names of columns that together mark the tool.
    columns : mapping
        For a field of `USUAL`, or for ``text``, the names to use instead.
    rewrite : callable, optional
        Gives the `text` and `is_retweet` of a post, from its text and the other columns.
    """

    signature: str = ""
    platform: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    rewrite: Callable[[pl.Expr, Lookup], dict[str, pl.Expr]] | None = None

    def names(self, role: str) -> tuple[str, ...]:
        """Return the keys that the column of a field may have, best first."""
        return _keys(self.columns[role]) if role in self.columns else USUAL.get(role, ())


def _twarc(text: pl.Expr, column: Lookup) -> dict[str, pl.Expr]:
    # twarc-csv gives a retweet the text of its original, and writes line breaks as \n.
    text = text.str.replace_many([r"\r\n", r"\n"], ["\n", "\n"], leftmost=True)
    source = column("retweeted_username")
    named = pl.when(filled(source) & ~text.str.starts_with("RT @" + source)).then(
        "RT @" + source + ": " + text
    )
    return {"text": named.otherwise(text), "is_retweet": filled(column("referenced_tweets.retweeted.id"))}


#: What torhid itself exports or holds. Its texts and ids are taken as they are.
OWN = Layout("id text platform is_retweet tags", columns={"id": "id", "text": "text", "author": "author"})

LAYOUTS = {
    "torhid": OWN,
    "twarc-csv": Layout("conversation_id author.username text", "x", {"text": "text"}, _twarc),
    "minet, X": Layout("timestamp_utc local_time user_screen_name", "x"),
    "minet, Bluesky": Layout(
        "uri user_did original_text", "bluesky", {"id": "uri", "text": "original_text", "lang": "user_langs"}
    ),
    "TAGS": Layout("id_str from_user text", "x", {"clock": ""}),
    "rtweet": Layout("status_id screen_name text", "x"),
    "twint": Layout("date time timezone username tweet", "x", {"time": "date"}),
    "snscrape": Layout("id date renderedContent", "x", {"text": "rawContent content"}),
    "DMI-TCAT": Layout("id time from_user_name text", "x", {"time": "time", "author": "from_user_name"}),
    "NodeXL": Layout(
        "Vertex_1 Vertex_2 Tweet",
        "x",
        {"text": "Tweet", "id": "Imported_ID", "time": "Tweet_Date_(UTC)", "author": "Vertex_1"},
    ),
    "CrowdTangle, Facebook": Layout(
        "Post_Created URL Message Link_Text", "facebook", {"text": "Message Link_Text Image_Text Link URL"}
    ),
    "CrowdTangle, Instagram": Layout(
        "Post_Created URL Account Description", "instagram", {"text": "Description Title Image_Text URL"}
    ),
    "4CAT": Layout("id timestamp author body", None, {"text": "body", "time": "unix_timestamp timestamp"}),
}


def layout_of(keys: Collection[str]) -> Layout:
    """Find the tool that made a table, by the keys of its columns."""
    return next(
        (each for each in LAYOUTS.values() if all(k in keys for k in _keys(each.signature))), Layout()
    )


def header_score(cells: Iterable[object], text_column: str | None) -> int:
    """Rate a row as the header of a table of posts. It is 0 if no cell names a text."""
    names = [cell for cell in cells if isinstance(cell, str) and len(cell) < 200]
    keys = set(map(key, names))
    texts = text_keys(text_column)
    if keys.isdisjoint(texts) or any(map(DATUM.fullmatch, names)):
        return 0
    return len(keys & (KNOWN_KEYS | texts))


def distinct_names(cells: Iterable[object]) -> list[str]:
    """Name the columns of a header, numbering those with no name or a repeated one."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = ("" if cell is None else str(cell).strip()) or f"column_{place}"
        while name in names:
            name += f"_{place}"
        names[name] = None
    return list(names)
