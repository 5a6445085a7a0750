"""What X's search and its stream share: the client, the fields asked for, and what a reply costs."""

from collections.abc import Iterable
from typing import Any

from torhid.sources.patience import Patience
from torhid.sources.service import Service
from torhid.sources.settings import XSettings
from torhid.sources.transport import Gateway

KEY = "X_BEARER_TOKEN"
#: A post can bring along the ones that it repeats, quotes and answers.
MOST_REFERENCES = 3


def connect(client: Any, service: Service[XSettings], patience: Patience) -> Gateway:
    """Send a tweepy client's requests to our server, with the key. tweepy itself would log the key."""
    key = service.keys.get(KEY)
    gateway = Gateway(service.server, service.settings.timeout, patience, service.diagnose, lambda: key)
    gateway.attach(client.session)
    return gateway


def fields(settings: XSettings) -> dict[str, str]:
    """The parameters that say what to send of each post."""
    own = {"tweet_fields": "created_at,author_id,lang,note_tweet,referenced_tweets,entities"}
    return own | ({"expansions": "referenced_tweets.id"} if settings.whole_retweets else {})


def weight(settings: XSettings) -> int:
    """The most posts that one result can be charged as."""
    return 1 + MOST_REFERENCES * settings.whole_retweets


def cost(reply: dict[str, Any]) -> int:
    """Count the posts that a page, or a stream's message, is charged as."""
    data, includes = reply.get("data", []), reply.get("includes", {})
    referred_to = includes.get("tweets", includes.get("posts", ()))
    return (len(data) if isinstance(data, list) else 1) + len(referred_to)


def superseded(posts: Iterable[dict[str, Any]]) -> list[str]:
    """List the ids of these posts' earlier versions. On X, an edit gets a new id."""
    return [
        version
        for post in posts
        for version in post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids", ())
        if int(version) < int(post["id"])
    ]
