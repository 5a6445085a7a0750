"""Stand-ins for X, Bluesky and Mastodon on the loopback interface, with faults on demand."""

from sources.servers.bluesky import BlueskyServer
from sources.servers.local import CUT, STALL, Reply, invent
from sources.servers.mastodon import MastodonServer
from sources.servers.x import XServer

__all__ = ["CUT", "STALL", "BlueskyServer", "MastodonServer", "Reply", "XServer", "invent"]
