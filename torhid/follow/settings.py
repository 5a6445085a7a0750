"""The settings of a `Follower`."""

from dataclasses import dataclass

from torhid.methods.settings import Settings, setting
from torhid.methods.vanderveen.keywords import MIN_COUNT
from torhid.methods.vanderveen.noise import MAX_RATIO


@dataclass(frozen=True)
class FollowSettings(Settings):
    """Where van der Veen gives a value, it is the default."""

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
