"""The explorer's kernel side, asked as its page asks it."""

import json
from queue import SimpleQueue


def send(explorer, action, /, chunks=(), **options):
    """Send a request, and return a function that waits for its reply, with any message's `text`."""
    replies = SimpleQueue()
    explorer.send = lambda content, buffers=(): content and replies.put((content, b"".join(buffers)))
    explorer._handle_custom_msg({"id": "1", "action": action, "options": options}, list(chunks))

    def reply():
        parts = [replies.get(timeout=300)]
        while "more" in parts[-1][0]:
            parts.append(replies.get(timeout=300))
        json.dumps([explorer.get_state(), parts[-1][0]], allow_nan=False)
        return explorer.message | parts[-1][0] | {"bytes": b"".join(chunk for _, chunk in parts)}

    return reply


def ask(explorer, action, /, chunks=(), **options):
    return send(explorer, action, chunks, **options)()


def stop(explorer):
    explorer._handle_custom_msg({"action": "stop"}, [])


def explore(explorer, seed, method="auto", settings=None, posts=None, **general):
    posts = {"kind": "sample"} | (posts or {})
    return ask(explorer, "explore", seed=seed, method=method, settings=settings or {}, posts=posts, **general)


def attempt(explorer, *decisions):
    return ask(explorer, "decide", subject=explorer.view["subject"], decisions=list(decisions))


def decide(explorer, **decision):
    reply = attempt(explorer, decision)
    assert not reply.get("failed"), reply


def ids(topic):
    return set(topic.posts["id"])
