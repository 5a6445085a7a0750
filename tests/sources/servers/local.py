"""What the three servers share: a thread, a log of requests, scripted faults and invented posts."""

import asyncio
import json
import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

import polars as pl
from tornado import httpserver, netutil, web, websocket

CUT, STALL = "cut", "stall"


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def invent(texts, newest=timedelta(hours=1), step=timedelta(seconds=7)):
    """Posts with these texts, newest first."""
    start = datetime.now(UTC).replace(microsecond=0) - newest
    return pl.DataFrame({"text": texts, "created_at": [start - step * n for n in range(len(texts))]})


def stamp(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def has(text, term):
    """Match whole tokens, without the code under test. A word does not match its hashtag, the harder case."""
    tokens = " ".join(re.findall(r"[#@]?\w+", text.lower()))
    return f" {term.lower()} " in f" {tokens} "


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class _Scripted:
    def initialize(self, server):
        self.server = server

    def log_exception(self, kind, error, trace):
        self.server.crashes.append(repr(error))

    async def prepare(self):
        self.args = {name: self.get_query_argument(name) for name in self.request.query_arguments}
        self.token = self.request.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append((self.request.path, self.args, self.token))
        script = next((s for end, s in self.server.faults.items() if self.request.path.endswith(end)), [])
        fault = script.pop(0) if script else None
        if fault == STALL:
            await asyncio.sleep(600)
        elif fault == CUT:
            stream = self.detach()
            await stream.write(b'HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{"data": [')
            stream.close()
        elif fault := fault or self.server.refuse(self):
            self.reply(fault)

    def reply(self, reply):
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        self.set_status(reply.status)
        for name, value in reply.headers.items():
            self.set_header(name, value)
        self.finish(reply.body if isinstance(reply.body, str) else json.dumps(reply.body))


class Http(_Scripted, web.RequestHandler):
    def get(self):
        self.reply(self.server.answer(self, self.request.path, self.args))

    post = get


class Socket(_Scripted, websocket.WebSocketHandler):
    def open(self):
        self.subscriptions = set()
        self.server.opened(self)
        self.server.lines.append(self)

    def on_close(self):
        if self in self.server.lines:
            self.server.lines.remove(self)

    def cut(self):
        self.ws_connection.stream.close()


class LocalServer:
    """Serves `posts` (text, created_at). `faults[end of a path]` lists next replies; None is a good one."""

    def __init__(self, posts=None):
        self.posts, self.requests, self.lines, self.crashes = [], [], [], []
        self.faults = defaultdict(list)
        self.page_limit, self._serial = 10_000, count(1)
        self.add(posts if posts is not None else invent([]))

    def add(self, posts):
        """Make posts searchable, and return them as the service would."""
        rows = posts.sort("created_at").iter_rows(named=True)
        made = [(self.shape(row["text"], row["created_at"], next(self._serial)), row) for row in rows]
        self.posts = sorted([*self.posts, *made], key=lambda each: each[1]["created_at"])
        return [shaped for shaped, _ in made]

    def newest_first(self, since=None, until=None):
        low = datetime.fromisoformat(since or "1970-01-01T00:00Z")
        high = datetime.fromisoformat(until or "2999-01-01T00:00Z")
        return [(post, row["text"]) for post, row in self.posts[::-1] if low <= row["created_at"] < high]

    def publish(self, *texts):
        """Post these now, to the streams too."""
        made = self.add(invent(list(texts), timedelta(0), timedelta(0)))
        for post, text in zip(made, texts, strict=True):
            self.soon(self.announce, post, text)
        return made

    def cut_lines(self):
        self.soon(lambda: [line.cut() for line in list(self.lines)])

    def asked(self, ending):
        return [args for path, args, _ in self.requests if path.endswith(ending)]

    def soon(self, action, *arguments):
        self._loop.call_soon_threadsafe(action, *arguments)

    def opened(self, line):
        pass

    def __enter__(self):
        sockets = netutil.bind_sockets(0, "127.0.0.1")
        self.url = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
        ready = threading.Event()

        async def serve():
            self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
            routes = [(path, kind, {"server": self}) for path, kind in [*self.streams, (".*", Http)]]
            http = httpserver.HTTPServer(web.Application(routes, log_function=lambda handler: None))
            http.add_sockets(sockets)
            ready.set()
            await self._done.wait()
            http.stop()

        self._thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *error):
        self.cut_lines()
        self.soon(self._done.set)
        self._thread.join()
        assert not self.crashes
