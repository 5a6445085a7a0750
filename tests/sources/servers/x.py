import asyncio
import html
import json
import re
import zlib
from datetime import UTC, datetime, timedelta
from itertools import count

from sources.servers.local import Http, LocalServer, Reply, has, stamp

TOKEN = "invented-x-bearer-token"
EPOCH_MS = 1288834974657


def problem(status, title, kind=None, headers=None, **more):
    kind = f"https://api.twitter.com/2/problems/{kind}" if kind else "about:blank"
    return Reply(status, {"title": title, "detail": title, "type": kind, **more}, headers or {})


def invalid(message):
    return problem(400, "Invalid Request", "invalid-request", errors=[{"parameters": {}, "message": message}])


def matcher(query):
    """Turn X's grammar into a Python expression."""
    assert "-(" not in query, "X cannot negate a group"
    code = []
    for symbol in re.findall(r'-?"[^"]*"|[()]|[^\s()]+', query):
        if code and code[-1] not in ("(", "or") and symbol not in (")", "OR"):
            code.append("and")
        term = symbol.removeprefix("-").strip('"')
        test = f"{'not ' * symbol.startswith('-')}has(text, {term!r})"
        code.append({"(": "(", ")": ")", "OR": "or"}.get(symbol, test))
    return eval(f"lambda text: {' '.join(code)}", {"has": has})


class Stream(Http):
    async def get(self):
        if not self.server.rules:
            return self.reply(problem(409, "ConnectionException", "streaming-connection"))
        self.ended = asyncio.Event()
        self.send("")
        self.server.lines.append(self)
        await self.ended.wait()
        return self.server.lines.remove(self)

    def send(self, line):
        self.write(f"{line}\r\n")
        self.flush()

    def on_connection_close(self):
        if hasattr(self, "ended"):
            self.ended.set()

    def cut(self):
        self.request.connection.stream.close()


class XServer(LocalServer):
    """`sold` lists the id of every post that it has charged for."""

    keys = {"X_BEARER_TOKEN": TOKEN}  # noqa: RUF012
    streams = (("/2/tweets/search/stream", Stream),)
    recent_days = 7

    def __init__(self, posts=None):
        self.sold, self.rules, self._rule_ids = [], [], count(900)
        super().__init__(posts)

    def shape(self, text, moment, serial):
        # Until late 2010, ids were only counted up.
        post = str((max(int(moment.timestamp() * 1000) - EPOCH_MS, 0) << 22) + serial % 2**22)
        return {
            "id": post,
            "text": html.escape(text, quote=False),
            "created_at": stamp(moment.replace(microsecond=0)),
            "author_id": str(serial % 97),
            "lang": "en",
            "edit_history_tweet_ids": [post],
        }

    def refuse(self, request):
        return None if request.token == TOKEN else problem(401, "Unauthorized")

    def answer(self, request, path, args):
        if path.endswith("/rules"):
            return self._rules(json.loads(request.request.body or "{}"), args)
        recent, now = path.endswith("/recent"), datetime.now(UTC)
        earliest = stamp(now - timedelta(days=self.recent_days if recent else 30))
        if len(args["query"]) > (512 if recent else 1024):
            return invalid("The query is too long.")
        if recent and min(args.get("start_time", "3"), args.get("end_time", "3")) < earliest:
            return invalid("Times must be within 7 days.")
        if args.get("end_time", "") > stamp(now - timedelta(seconds=10)):
            return invalid("'end_time' must be 10 seconds before now.")
        if args.keys() & {"since_id", "until_id"} and args.keys() & {"start_time", "end_time"}:
            return invalid("Invalid use of 'since_id' or 'until_id' in conjunction with a time.")
        if "since_id" in args:
            since = stamp(datetime.fromtimestamp(((int(args["since_id"]) >> 22) + EPOCH_MS) / 1000, UTC))
            if recent and since < earliest:
                return invalid("'since_id' must be a post of the last 7 days.")
            earliest = None
        matches = matcher(args["query"])
        found = [
            post
            for post, text in self.newest_first(args.get("start_time", earliest), args.get("end_time"))
            if int(args.get("since_id", 0)) < int(post["id"]) < int(args.get("until_id", 2**64))
            and matches(text)
        ]
        asked = sorted(pair for pair in args.items() if pair[0] not in ("next_token", "max_results"))
        seal = str(zlib.crc32(repr(asked).encode()))
        offset, _, sealed = args.get("next_token", "t0")[1:].partition("-")
        if sealed not in ("", seal):
            return invalid("The token belongs to another request.")
        start = int(offset)
        size = self.page_limit if "/counts/" in path else int(args.get("max_results", 10))
        if "/search/" in path and not 10 <= size <= (100 if recent else 500):
            return invalid("max_results is out of range.")
        page = found[start : start + min(size, self.page_limit)]
        meta = {"next_token": f"t{start + len(page)}-{seal}"} if start + len(page) < len(found) else {}
        if "/counts/" in path:
            return {"data": [{"tweet_count": len(page)}], "meta": {"total_tweet_count": len(page), **meta}}
        self.sold += [post["id"] for post in page]
        return {"meta": {"result_count": len(page), **meta}} | ({"data": page} if page else {})

    def _rules(self, body, args):
        errors = []
        for rule in body.get("add", []):
            if twin := next((old for old in self.rules if old["value"] == rule["value"]), None):
                kind = "https://api.twitter.com/2/problems/duplicate-rules"
                errors.append(
                    {"value": rule["value"], "id": twin["id"], "title": "DuplicateRule", "type": kind}
                )
            else:
                assert len(rule["value"]) <= 1024
                self.rules.append({"id": str(next(self._rule_ids)), **rule})
        self.rules = [rule for rule in self.rules if rule["id"] not in body.get("delete", {}).get("ids", [])]
        if body:
            return {"meta": {"summary": {}}} | ({"errors": errors} if errors else {})
        start = int(args.get("pagination_token", 0))
        page = self.rules[start : start + self.page_limit]
        meta = {"next_token": str(start + len(page))} if start + len(page) < len(self.rules) else {}
        return {"meta": meta} | ({"data": page} if page else {})

    def listens_for(self, text):
        return bool(self.lines) and any(matcher(rule["value"])(text) for rule in self.rules)

    def announce(self, post, text):
        hit = [{k: v for k, v in r.items() if k != "value"} for r in self.rules if matcher(r["value"])(text)]
        if hit and self.lines:
            self.sold.append(post["id"])
            self.send({"data": post, "matching_rules": hit})

    def send(self, message):
        for line in self.lines:
            line.send(message if isinstance(message, str) else json.dumps(message))
