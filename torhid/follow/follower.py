"""The `Follower`: the user's handle on a run that goes on in a thread of its own."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from torhid.archive import Archive
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.follow.guides import guide_of
from torhid.follow.keywords import Change, one_term
from torhid.follow.outcome import read_topic
from torhid.follow.replay import Replay
from torhid.follow.run import Run, tracked_query
from torhid.follow.status import Status
from torhid.follow.writers import TRAINING, read_log
from torhid.query import Or, QueryLike, parse
from torhid.sources import open_source
from torhid.sources.clauses import clauses
from torhid.sources.service import Service
from torhid.topic.request import checked_request, seed_posts

if TYPE_CHECKING:
    import pandas as pd


class Follower:
    """Stream a seed and its keywords into an archive, and keep those keywords up to date.

    Parameters
    ----------
    seed : str, list of str, or Topic
        A topic brings its seed, cut-off and decisions. Open a saved one with `torhid.rerun`.
    source : {"x", "bluesky", "mastodon"} or Replay
    archive : path
        The folder for the matching posts. Following into it again goes on from where it stopped.
    method : {"auto", "tweetretriever"}
        What sorts the posts and chooses the keywords.
    exclude : str or list of str
        Queries whose posts are not asked for.
    server, max_posts, source_settings
        As for `torhid.sources.open_source`.
    **settings
        The fields of `FollowSettings`, and for `auto` its `model`.

    Attributes
    ----------
    status : Status
        The latest figures. Any thread may read it.
    on_batch : callable
        Called in the follower's thread after each batch, with the new lines of the log.
    """

    def __init__(
        self,
        seed: QueryLike | Topic,
        source: str | Replay,
        archive: str | PathLike[str],
        *,
        method: str = "auto",
        exclude: QueryLike = (),
        server: str | None = None,
        max_posts: int | None = None,
        source_settings: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        topic = seed if isinstance(seed, Topic) else None
        asked = seed.request if isinstance(seed, Topic) else checked_request(seed, (), (), (), None, 0)
        self._request = request = replace(asked, exclude=Or.of([asked.exclude, parse(exclude)]))
        self.seed = request.seed
        if not clauses(tracked_query(request)):
            raise TorhidError(f"No post can have the seed {str(self.seed)!r} and not be excluded.")
        self.folder = Path(archive).expanduser()
        self.source: Service[Any] | Replay
        if isinstance(source, Replay):
            seed_posts(request, source.archive)
            source.seek(tracked_query(request))
            self.source = source
        else:
            training = self.folder / TRAINING
            self.source = open_source(source, server, max_posts, training, **(source_settings or {}))
        guide = guide_of(method, request, settings, topic)
        self.settings, self._model = guide.settings, guide.model
        self.on_batch: Callable[[list[Change]], None] = lambda changes: None
        self._run = Run(request, self.source, guide, lambda changes: self.on_batch(changes))
        self._thread = threading.Thread(target=self._work, name="torhid follow", daemon=True)
        self._ended = threading.Event()

    @property
    def status(self) -> Status:
        return self._run.status

    @property
    def has_started(self) -> bool:
        return self._thread.ident is not None

    def start(self) -> Self:
        """Follow in the background. Any key is asked for now."""
        if self.has_started:
            raise TorhidError("A follower runs once. Make a new one with the same archive to go on.")
        self._run.open(self.folder)
        # A kernel that is shut down must not leave its rules on the service.
        atexit.register(self.stop)
        self._thread.start()
        return self

    def run(self, seconds: float | None = None) -> Self:
        """Follow until the cap, the end of a replay, Ctrl-C, or this many seconds. Errors are raised here."""
        self.start()
        try:
            self._ended.wait(seconds)
        finally:
            self.stop()
        return self.wait()

    def wait(self, seconds: float | None = None) -> Self:
        """Wait until it ends by itself, or for this many seconds, and raise any error that ended it."""
        self._ended.wait(seconds)
        if self._run.failure:
            raise self._run.failure
        return self

    def stop(self, wait: bool = True) -> None:
        """End the stream. The posts that have come are still stored."""
        if self.has_started and not self._ended.is_set():
            self._run.stop()
            self._ended.wait(None if wait else 0)

    def add(self, keyword: str) -> None:
        """Follow a keyword until you drop it. Its posts still go through the classifier."""
        self._run.orders.put((one_term(keyword), True))

    def drop(self, keyword: str) -> None:
        """Stop following a keyword, and never choose it again. The posts that it has brought stay."""
        term = one_term(keyword)
        if term in self.seed.terms():
            raise TorhidError(f"{term} is the seed, which cannot be dropped.")
        self._run.orders.put((term, False))

    @property
    def posts(self) -> Archive:
        """The matching posts so far."""
        return Store(self.folder).open()

    def topic(self) -> Topic:
        """Return the matching posts so far as a topic, with its terms, groups and network."""
        return read_topic(self.folder, self._request, self._model)

    @property
    def log(self) -> pd.DataFrame:
        """Every start, stop, gap and change of keywords in this archive, with its time."""
        return read_log(self.folder)

    def _work(self) -> None:
        try:
            self._run.work()
        finally:
            self._ended.set()
            atexit.unregister(self.stop)
