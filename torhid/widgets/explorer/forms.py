"""The fields of the advanced panel, described for the page, and what is typed into them."""

import re
from importlib import import_module
from typing import Any

from torhid import methods
from torhid.errors import TorhidError
from torhid.methods.settings import Settings

Form = list[dict[str, Any]]

GENERAL: Form = [
    {"name": "exclude", "help": "Terms whose posts are left out, with commas. They join your decisions"},
    {"name": "random_state", "help": "The same posts and number give the same topic", "preset": 0},
]
WINDOW: Form = [
    {"name": "since", "help": "Keep posts from this time on, as in 2026-03-01 (UTC)"},
    {"name": "until", "help": "Keep posts before this time"},
]
READING: Form = [
    *(
        {"name": f"{name}_column", "help": f"The column with each post's {name}, if it is not recognised"}
        for name in ("text", "id", "time", "author")
    ),
    {"name": "day_first", "help": "Whether 03/04/2026 is 3 April", "choices": ["true", "false"]},
    {"name": "year_first", "help": "Whether 23-01-09 is in 2023", "choices": ["true", "false"]},
    {"name": "header", "help": "Whether the first row names the columns: true, false, or names for them"},
    {"name": "timezone", "help": "The zone of times that name none, as in Europe/Lisbon"},
    {"name": "platform", "help": "The service that the posts came from"},
    {"name": "encoding", "help": "The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252"},
]
_ABOUT = {
    "auto": "The default: learns the topic's meaning and wording, and needs no labels.",
    "torhid": "Figueiredo (2018): LDA and an SVM follow hashtags outwards. It can take minutes.",
    "f-torhid": "Figueiredo's faster variant.",
    "tweetretriever": "Van der Veen's TweetRetriever: keywords, then a classifier to drop their noise.",
    "seed": "A baseline: the seed's posts and no others.",
    "search": "A baseline: a plain search for the seed's spellings.",
    "cooccurrence": "A baseline: the seed's posts and those of the hashtags most often beside it.",
}


def whole_number(typed: str | int, what: str) -> int:
    """Read a box that takes a count.

    >>> whole_number(" 1,500", "The cap")
    1500
    """
    if not re.fullmatch(r"\d+|\d{1,3}(,\d{3})+", text := str(typed).strip()):
        raise TorhidError(f"{what} must be a whole number{f', not {text!r}' if text else ''}.")
    return int(text.replace(",", ""))


def settings_form(settings: type[Settings]) -> Form:
    """Describe each of a method's or a service's settings."""
    return [
        {
            "name": each.name,
            "preset": each.default,
            **{key: each.metadata[key] for key in ("help", "choices")},
        }
        for each in settings.offered()
    ]


def method_form(name: str) -> dict[str, Any]:
    """Describe a method. This imports it, so it is done only for one that has been chosen."""
    return {"settings": settings_form(methods.get(name).settings), "about": _ABOUT.get(name, "")}


def service_form(name: str) -> dict[str, Any]:
    """Describe a live service's settings."""
    return {"settings": settings_form(import_module(f"torhid.sources.{name}").SERVICE.settings_type)}
