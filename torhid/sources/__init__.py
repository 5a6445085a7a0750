"""Live services that answer `search`, `count` and `stream` as an archive does."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from torhid.errors import TorhidError

if TYPE_CHECKING:
    from torhid.sources.service import Service

NAMES = ("x", "bluesky", "mastodon")


def open_source(
    name: str,
    server: str | None = None,
    max_posts: int | None = None,
    archive: str | PathLike[str] | None = None,
    *,
    prompt: bool = True,
    **settings: Any,
) -> Service[Any]:
    """Open a live service. Nothing is sent until it is asked for posts.

    Keys are never arguments: they come from the environment or from a hidden prompt.

    Parameters
    ----------
    name : {"x", "bluesky", "mastodon"}
    server : str, optional
        The service's address. Mastodon needs one.
    max_posts : int, optional
        The most posts that this object will ever read. X needs it, since it charges for each.
    archive : path, optional
        A folder in which each page is stored as it comes. A search never fetches again what it stored there.
    prompt : bool
        Whether to ask for a key that the environment lacks. A widget's callback cannot.
    **settings
        Prices, limits and time-outs, which are listed in `torhid.sources.settings`.

    Examples
    --------
    >>> open_source("x", max_posts=2000).estimate()
    'X: at most 2,000 posts at $0.005 each, so at most $10.00.'
    """
    if name not in NAMES:
        raise TorhidError(f"There is no source {name!r}. Choose from {', '.join(NAMES)}.")
    service: Service[Any] = import_module(f"{__name__}.{name}").SERVICE(server, max_posts, archive, settings)
    service.keys.may_ask = prompt
    return service
