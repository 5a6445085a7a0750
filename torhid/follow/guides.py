"""What a follower asks of its method, and the methods that can follow."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import polars as pl

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.follow.learner import Learner
from torhid.follow.refitter import Refitter
from torhid.follow.settings import AutoFollowSettings, FollowSettings
from torhid.methods.contract import Request
from torhid.query import Or
from torhid.tokens import Mask, Tokens


class Guide(Protocol):
    """Sorts a stream's posts and ranks keywords, in bounded memory."""

    settings: FollowSettings
    #: The sentence model that it uses, if any.
    model: str | None
    #: What the user should know about what it has learnt last.
    notices: Sequence[str]

    @property
    def seeded(self) -> Tokens:
        """The seed's posts that it learns from."""

    @property
    def is_ready(self) -> bool: ...

    def learn(self, posts: Archive, is_past: bool = False) -> None:
        """Take in posts, oldest first: those of this run, or earlier ones."""

    def matches(self, posts: Archive) -> Mask:
        """Say which posts are on the topic."""

    def is_due(self, is_time: bool) -> bool:
        """Say whether a refresh is worth making, given whether the time between two has passed."""

    def refresh(
        self, background: Archive, drawn_from: int | None = None
    ) -> Callable[[], pl.DataFrame | None]:
        """Return the work of learning afresh from the posts so far. It may run while more are sorted.

        The work gives each `term` worth following with its `score` and `reason`, if there is enough to learn
        from. `drawn_from` is the number of posts that the everyday ones stand for, where that is known.
        """

    def second_look(self) -> dict[str, bool]:
        """Judge recent posts again, and say by id which of them match."""


def guide_of(method: str, request: Request, settings: Mapping[str, Any], topic: Topic | None) -> Guide:
    """Make the guide of a method, from settings that a user typed."""
    if method == "auto":
        return Refitter(request, AutoFollowSettings.of(settings), topic)
    if method == "tweetretriever":
        return Learner(Or.of([request.seed, request.accept]), FollowSettings.of(settings))
    raise TorhidError(f"The method {method!r} cannot follow a stream. Choose auto or tweetretriever.")
