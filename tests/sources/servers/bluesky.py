import base64
import json
import time

from sources.servers.local import LocalServer, Reply, Socket, has, stamp

HANDLE, PASSWORD = "researcher.example", "invented-app-password"
COLLECTION = "app.bsky.feed.post"
APP_VIEW = "did:web:api.bsky.app#bsky_appview"


class BlueskyServer(LocalServer):
    """A PDS and a Jetstream (v1) at one address. Raise `session` to let the access token expire.

    With `pds`, it only logs in, and names that address as the account's own.
    """

    keys = {"BLUESKY_HANDLE": HANDLE, "BLUESKY_APP_PASSWORD": PASSWORD}  # noqa: RUF012
    streams = (("/subscribe", Socket),)
    pds = None
    skips_on_request = True

    def __init__(self, posts=None):
        self.session, self.events = 0, []
        super().__init__(posts)

    def shape(self, text, moment, serial):
        did = f"did:plc:invented{serial % 97}"
        return {
            "uri": f"at://{did}/{COLLECTION}/3k{serial}",
            "cid": f"bafy{serial}",
            "author": {"did": did, "handle": f"user{serial % 97}.example"},
            "record": {"$type": COLLECTION, "text": text, "createdAt": stamp(moment), "langs": ["en"]},
            "indexedAt": stamp(moment),
        }

    def refuse(self, request):
        if not request.request.path.endswith("searchPosts") or request.token == f"access-{self.session}":
            return None
        if request.token:
            return Reply(400, {"error": "ExpiredToken", "message": "Token has expired"})
        return Reply(403, "<html>Forbidden</html>")

    def answer(self, request, path, args):
        tokens = {"accessJwt": f"access-{self.session}", "refreshJwt": "refresh-token"}
        services = [
            {"id": "#atproto_labeler", "type": "AtprotoLabeler", "serviceEndpoint": f"{self.url}/labels"},
            {
                "id": "#atproto_pds",
                "type": "AtprotoPersonalDataServer",
                "serviceEndpoint": self.pds or self.url,
            },
        ]
        tokens["didDoc"] = {"id": "did:plc:researcher", "service": services}
        if path.endswith("createSession"):
            given = json.loads(request.request.body)
            known = (given["identifier"], given["password"]) == (HANDLE, PASSWORD)
            wrong = {"error": "AuthenticationRequired", "message": "Invalid identifier or password"}
            return tokens if known else Reply(401, wrong)
        if path.endswith("refreshSession"):
            return tokens if request.token == "refresh-token" else Reply(400, {"error": "InvalidToken"})
        if self.pds or request.request.headers.get("atproto-proxy") != APP_VIEW:
            return Reply(400, {"error": "InvalidRequest", "message": f"No service configured for {path}"})
        assert 1 <= int(args["limit"]) <= 100
        terms = [
            *args["q"].replace('"', "").split(),
            *(f"#{tag}" for tag in request.get_query_arguments("tag")),
        ]
        inside = self.newest_first(args.get("since"), args.get("until"))
        found = [post for post, text in inside if all(has(text, term) for term in terms)]
        start = int(base64.b64decode(args["cursor"])) if "cursor" in args else 0
        page = found[start : start + min(int(args["limit"]), self.page_limit)]
        cursor = {"cursor": base64.b64encode(b"%d" % (start + len(page))).decode()} if page else {}
        return {"posts": page, **cursor}

    def listens_for(self, text):
        return bool(self.lines)

    def opened(self, line):
        assert line.args["wantedCollections"] == COLLECTION
        for event in self.events:
            if event["time_us"] >= int(line.args.get("cursor", 10**18)):
                self._write(line, event)

    def _write(self, line, event):
        message, most = json.dumps(event), int(line.args.get("maxMessageSizeBytes", 0))
        if not (self.skips_on_request and 0 < most < len(message)):
            # The client may hang up in the middle of it.
            line.write_message(message).add_done_callback(lambda sent: sent.cancelled() or sent.exception())

    def announce(self, post, text, operation="create"):
        _, _, did, _, rkey = post["uri"].split("/")
        commit = {"rev": "3r", "operation": operation, "collection": COLLECTION, "rkey": rkey}
        if operation != "delete":
            commit |= {"record": post["record"] | {"text": text}, "cid": post["cid"]}
        self.send({"did": did, "kind": "commit", "commit": commit})

    def send(self, event):
        self.events.append({**event, "time_us": time.time_ns() // 1000})
        for line in self.lines:
            self._write(line, self.events[-1])

    def delete(self, post):
        self.soon(self.announce, post, None, "delete")

    def edit(self, post, text):
        self.soon(self.announce, post, text, "update")
