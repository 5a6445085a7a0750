"""Where a text or an id may name an account: mentions, addresses and links."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from torhid.query import Term
from torhid.tokens import Tokens

#: Ids that hold an account: links and the like, as on Bluesky and Mastodon, and Facebook's ``AUTHOR_POST``.
NAMING_ID = r"[:/@]|^-?\d+_\d+(?:_\d+)*(?:~|$)"
#: A quick test that every text with a name passes.
NAMING_TEXT = r"(?i)[@＠/]|\w\.\w|did:"

# Python's \w leaves out accents and vowel signs that are characters of their own.
_MARKS = "".join(each for each in map(chr, range(0x300, 0x1E00)) if unicodedata.category(each)[0] == "M")
# Thai to Korean: in these scripts a name runs on into the words around it, and ends where the script does.
_RUN_ON = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:(?![{_RUN_ON}])[\w{_MARKS}])"
_SMALL = rf"(?:(?![A-Z]){_LETTER})"
_WORD = rf"(?!(?i:https?):){_LETTER}(?:{_LETTER}|-){{0,63}}+"
_HOST = rf"{_WORD}(?:\.{_WORD})++"
_HANDLE = rf"{_LETTER}++(?:(?:-++{_SMALL}++)*+(?:\.{_SMALL}(?:{_SMALL}|-)*+)+)?(?:@{_HOST})?"
_MAILBOX = rf"(?<!{_LETTER})(?:{_LETTER}(?:{_LETTER}|[.%+'’-]){{0,63}}+(?<!\.)|[{_RUN_ON}]{{1,8}}+)"
_REST = r"""(?:[^\s<>"“”、。，！？「」（）]*[^\s<>"“”、。，！？「」（）.,;:!?'’)\]…])?"""
_NAME = re.compile(
    rf"(?P<link>(?i:https?|at)?://{_REST})"
    rf"|(?P<sign>[@＠])(?P<handle>{_HANDLE}|[\w{_MARKS}]+(?:-[\w{_MARKS}]+)*)"
    r"|(?P<path>(?<!\w)u/|/users?/)(?P<user>[\w-]+)"
    rf"|(?P<address>{_MAILBOX}[@＠]{_HOST}|did:[a-z]+:[\w.:%-]*\w)"
    rf"|(?<!{_LETTER})(?P<site>{_HOST})(?P<page>(?<=[^\W\d]{{2}})(?::\d+)?(?:/|\?(?=\w+=)){_REST})?"
)
# What a site's name ends in. A full stop with no space after it is more often followed by a capital.
_ENDING = re.compile(r"\.(?:[a-z]{2,}|xn--\S+|(?i:com|org|net|[^.]{2,}\.[^\W\d]{2,}))(?:-|$)")


def replace_names(text: str, account: Callable[[str], str], link: Callable[[str], str]) -> str:
    """Put `account` of each account's name in its place, and `link` of each link.

    A link goes whole, because any part of it may be a name, and no list of sites would be complete.

    >>> replace_names("@ann says: see ann.example/bio.", str.upper, lambda _: "LINK")
    '@ANN says: see LINK.'
    """

    def replacement(found: re.Match[str]) -> str:
        if name := found["handle"] or found["user"] or found["address"]:
            return (found["sign"] or found["path"] or "") + account(name)
        is_link = found["link"] or found["page"] or _ENDING.search(found["site"])
        return link(found[0]) if is_link else found[0]

    return _NAME.sub(replacement, text)


def without_names(text: str) -> str:
    """Replace every account and link in a text by one and the same placeholder."""
    return replace_names(text, lambda _: "account", lambda _: "@account")


def outside_names(texts: pl.Series) -> pl.Series:
    """Drop links, and whatever else between two spaces might hold a name. It is quick, and drops too much.

    >>> outside_names(pl.Series(["Ask ann@example.org or u/bob in the U.S. now"])).item().split()
    ['Ask', 'or', 'in', 'the', 'now']
    """
    return texts.str.replace_all(r"(?i)https?://\S+", " ").str.replace_all(rf"\S*({NAMING_TEXT})\S*", " ")


def pieces_of_names(examples: Mapping[str, Sequence[str]]) -> list[str]:
    """Find the keywords that may be part of a name: their example posts do not show them outside one.

    >>> pieces_of_names({"lee": ["Hi lee@example.org"], "hi": ["Hi lee@example.org"]})
    ['lee']
    """
    texts = [without_names(" ".join(each)) for each in examples.values()]
    shown = Tokens.of(pl.Series(texts, dtype=pl.String)).lists().to_list()
    return [
        keyword
        for keyword, tokens in zip(examples, shown, strict=True)
        if not all(word[0] in "@#" or {word, f"#{word}"} & set(tokens) for word in Term.named(keyword).tokens)
    ]
