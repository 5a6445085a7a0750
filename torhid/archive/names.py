"""The ways in which people name an account or a post, and the names under which an archive knows them."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qs, unquote, urlsplit

import polars as pl

from torhid.readers.ids import as_text
from torhid.readers.layouts import USUAL, key

#: The keys of columns that name a post's author, by handle or by number.
AUTHOR_KEYS = (
    *USUAL["author"],
    *map(key, ["user_id_str", "from_user_id", "from_user_id_str", "account_id", "owner_id", "user_did"]),
)

_LINK = re.compile(r"https?://[\w.:-]+(?:/\S*)?|[\w-]+(?:\.[\w-]+)+/\S*")
#: Elsewhere, ``SERVER/@name`` is the account ``name@SERVER``, as on Mastodon.
_SINGLE_SERVER = re.compile(r"(?:^|\.)(?:x|twitter|tiktok|youtube|threads|medium|instagram)\.(?:com|net)$")
#: What comes before the name in a profile's link.
_BEFORE_NAME = {"#!", "i", "u", "c", "in", "user", "users", "profile", "channel", "stories", "web"}


def author_name(written: object) -> str:
    """Spell a handle, an account's number or a profile's link as `names_of_author` does.

    >>> [author_name(each) for each in ("@Ann", "https://x.com/Ann?s=20", "https://tarn.social/@ann")]
    ['ann', 'ann', 'ann@tarn.social']
    """
    name = str(written).strip().lower()
    if not _LINK.fullmatch(name):
        return re.sub(r"^(?:@|/?u/)", "", name)
    link = urlsplit(name if "://" in name else f"//{name}", allow_fragments="#!" not in name)
    asked = parse_qs(link.query)
    if stated := asked.get("screen_name") or asked.get("user_id") or asked.get("id"):
        return stated[0]
    steps = [step for step in unquote(link.path).split("/") if step]
    name = next((step for step in steps if step not in _BEFORE_NAME), link.netloc)
    is_on_a_server = (name.startswith("@") or steps[:1] == ["users"]) and "@" not in name[1:]
    if is_on_a_server and not _SINGLE_SERVER.search(link.netloc):
        name = f"{name}@{link.netloc}"
    return name.removeprefix("@")


def post_ids(written: Iterable[object]) -> pl.Series:
    """Spell ids as the readers do. A link to a post on X gives its id."""
    given = pl.Series([str(each).strip() for each in written], dtype=pl.String)
    linked = given.str.extract(r"^(?:https?://)?(?:\w+\.)?(?:x|twitter)\.com/.*/status(?:es)?/(\d+)")
    return linked.fill_null(as_text(given)).fill_null(given)


def handle() -> pl.Expr:
    """Give a post's author, unless that is a number or a full name, which other tools would not give."""
    name = pl.col("author").str.strip_prefix("@").str.to_lowercase()
    return pl.when(~name.str.contains(r"^\d+$|^did:|\s")).then(name)


def names_of_author(posts: pl.DataFrame) -> pl.DataFrame:
    """Give a column for each name of a post's author. A Bluesky id holds its author's DID."""
    columns = [
        as_text(posts[name]) for name in posts.columns if name != "author" and key(name) in AUTHOR_KEYS
    ]
    did = posts["id"].str.extract(r"^at://([^/]+)")
    names = pl.DataFrame([posts["author"].cast(pl.String), did, *columns])
    return names.select(pl.all().str.strip_prefix("@").str.to_lowercase())
