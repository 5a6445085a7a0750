"""Follow a topic as it moves (van der Veen 2015, sections 6.2.1, 6.4.2 and 7.2)."""

from torhid.follow.follower import Follower
from torhid.follow.replay import Replay
from torhid.follow.settings import FollowSettings
from torhid.follow.status import Status

__all__ = ["FollowSettings", "Follower", "Replay", "Status"]
