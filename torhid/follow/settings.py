"""The settings of a `Follower`, for each of its methods."""

from dataclasses import dataclass
from typing import ClassVar

from torhid.meaning import DEFAULT_MODEL
from torhid.methods.auto.crawl import LEAST_POSTS
from torhid.methods.settings import Settings, setting
from torhid.methods.vanderveen.keywords import MIN_COUNT
from torhid.methods.vanderveen.noise import MAX_RATIO

#: Nothing is learnt from fewer seed posts, or from fewer everyday posts.
FEWEST_POSTS = 20


@dataclass(frozen=True)
class FollowSettings(Settings):
    """Those of `tweetretriever`. Where van der Veen gives a value, it is the default."""

    #: Whether a keyword that fails its trial takes that trial's matches with it.
    discards: ClassVar[bool] = True
    #: Whether a replay's everyday posts are drawn at random, and not searched for as on a service.
    draws: ClassVar[bool] = False

    keywords: int = setting(10, "Keywords to follow beside the seed and your own", low=0, high=500)
    refresh_minutes: float | None = setting(
        20.0, "Minutes between refreshes; none keeps the first keywords", low=0.001
    )
    seed_posts: int = setting(2_500, "Newest seed posts to learn from", low=20, high=100_000)
    background: str | None = setting(None, "A file of everyday posts, in place of a search for them")
    min_count: int = setting(MIN_COUNT, "Least different seed posts that a keyword must be in", low=1)
    min_overlap: float = setting(0.02, "Least share of a keyword's posts that have the seed", low=0, high=1)
    max_ratio: float = setting(MAX_RATIO, "A keyword with more no-match to match is dropped", low=0)
    trial_posts: int = setting(100, "Posts of a keyword that are judged together", low=1, high=100_000)
    rest_hours: float = setting(6.0, "Hours after which a dropped keyword may be tried again", low=0)
    catch_up: int = setting(0, "Most posts to search for that a new keyword has missed", low=0)


@dataclass(frozen=True)
class AutoFollowSettings(FollowSettings):
    """Those of `auto`. It judges each post on its own, so a keyword only has to be worth its cost."""

    discards: ClassVar[bool] = False
    draws: ClassVar[bool] = True

    keywords: int = setting(30, "Keywords to follow beside the seed and your own", low=0, high=500)
    min_count: int = setting(LEAST_POSTS, "Least different matches that a keyword must be in", low=1)
    min_overlap: float = setting(0.0, "Least share of a keyword's posts that have the seed", low=0, high=1)
    max_ratio: float = setting(4.0, "A keyword with more no-match to match is dropped", low=0)
    trial_posts: int = setting(40, "Posts of a keyword that are judged together", low=1, high=100_000)
    catch_up: int = setting(2_500, "Most posts to search for that a new keyword has missed", low=0)
    model: str | None = setting(DEFAULT_MODEL, "The sentence model, as for `expand`")
