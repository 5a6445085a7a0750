import html
import json
import re
from datetime import datetime
from urllib.parse import unquote

from sources.servers.local import LocalServer, Reply, Socket, has, stamp

TOKEN = "invented-mastodon-token"


def markup(text):
    anchor = (
        r'<a href="https://social.example/tags/\1" class="mention hashtag" rel="tag">#<span>\1</span></a>'
    )
    return "<p>" + re.sub(r"#(\w+)", anchor, html.escape(text, quote=False)) + "</p>"


class Streaming(Socket):
    def on_message(self, message):
        asked = json.loads(message)
        change = self.subscriptions.add if asked["type"] == "subscribe" else self.subscriptions.discard
        change((asked["stream"], asked.get("tag")))


class MastodonServer(LocalServer):
    keys = {"MASTODON_ACCESS_TOKEN": TOKEN}  # noqa: RUF012
    streams = (("/api/v1/streaming", Streaming),)
    hashtag_feeds = live_feeds = "public"
    streaming_url = None
    #: The search index gives no results past this many.
    deepest = 10_000

    def federate(self, delays):
        """Let the posts, oldest first, arrive these many seconds after they were written."""
        for (post, _), seconds in zip(self.posts, delays, strict=False):
            post["id"] = str(int(post["id"]) + (int(seconds * 1000) << 16))

    def shape(self, text, moment, serial):
        status = str((int(moment.timestamp() * 1000) << 16) + serial % 2**16)
        return {
            "id": status,
            "uri": f"https://social.example/users/user{serial % 97}/statuses/{status}",
            "created_at": stamp(moment),
            "content": markup(text),
            "spoiler_text": "",
            "visibility": "public",
            "language": "en",
            "reblog": None,
            "account": {"id": str(serial % 97), "acct": f"user{serial % 97}", "indexable": True},
            "tags": [{"name": tag.lower()} for tag in re.findall(r"#(\w+)", text)],
        }

    def refuse(self, request):
        needed = request.request.path in ("/api/v1/streaming", "/api/v2/search")
        if request.token != TOKEN and (needed or request.token):
            return Reply(401, {"error": "The access token is invalid"})
        return None

    def answer(self, request, path, args):
        if path == "/api/v2/instance":
            feeds = {name: self._access(name) for name in ("hashtag_feeds", "live_feeds")}
            urls = {"streaming": self.streaming_url or self.url.replace("http", "ws")}
            return {"version": "4.6.4", "configuration": {"urls": urls, "timelines_access": feeds}}
        limit = min(int(args.get("limit", 20)), 40, self.page_limit)
        if path == "/api/v2/search":
            return self._search(args, limit)
        tags = [unquote(path.rsplit("/", 1)[1]), *request.get_query_arguments("all[]")[:4]]
        low, high = int(args.get("since_id", args.get("min_id", 0))), int(args.get("max_id", 2**64))
        found = [post for post in self._with([f"#{tag}" for tag in tags]) if low < int(post["id"]) < high]
        return [] if self.hashtag_feeds == "disabled" else found[:limit]

    def _search(self, args, limit):
        """`max_id` only gives the second before which posts were written. Blocked ones leave holes."""
        before, offset = (int(args.get("max_id", 2**64)) >> 16) // 1000, int(args.get("offset", 0))
        if offset + limit > self.deepest:
            return Reply(500, {"error": "Result window is too large"})
        found = [
            post
            for post in self._with(args["q"].replace('"', "").replace("+", "").split())
            if datetime.fromisoformat(post["created_at"]).timestamp() < before
        ]
        page = [post for post in found[offset : offset + limit] if not post.get("blocked")]
        return {"accounts": [], "statuses": page, "hashtags": []}

    def _with(self, terms):
        found = [post for post, row in self.posts if all(has(row["text"], term) for term in terms)]
        return sorted(found, key=lambda post: int(post["id"]), reverse=True)

    def _access(self, feeds):
        state = getattr(self, feeds)
        return state if isinstance(state, dict) else {"local": state, "remote": state}

    def _streams_of(self, line, text):
        """A feed that is turned off takes subscriptions, and sends nothing."""
        is_on = {"public": self.live_feeds != "disabled", "hashtag": self.hashtag_feeds != "disabled"}
        return [
            (name, tag)
            for name, tag in set(line.subscriptions)
            if is_on[name] and (name == "public" or has(text, f"#{tag}"))
        ]

    def listens_for(self, text):
        return any(self._streams_of(line, text) for line in self.lines)

    def announce(self, post, text, event="update"):
        payload = post["id"] if event == "delete" else json.dumps(post | {"content": markup(text)})
        for line in self.lines:
            for stream in self._streams_of(line, text):
                line.write_message(json.dumps({"stream": stream, "event": event, "payload": payload}))

    def delete(self, post):
        self.soon(self.announce, post, next(row["text"] for p, row in self.posts if p is post), "delete")

    def edit(self, post, text):
        self.soon(self.announce, post, text, "status.update")
