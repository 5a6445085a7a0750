"""A topic as the JSON values that the page draws."""

from __future__ import annotations

from dataclasses import asdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from torhid.expansion import Topic
from torhid.export.report import records, samples
from torhid.plots.sketch import sketch
from torhid.plots.timeline import posts_over_time
from torhid.query import Term
from torhid.widgets.explorer.choices import Choice, window_of
from torhid.widgets.explorer.exploration import Exploration, key_of
from torhid.widgets.explorer.forms import method_form
from torhid.widgets.explorer.messages import for_the_page
from torhid.widgets.explorer.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic.boolean import TopicQuery

MAX_TERMS = 200
POSTS_PER_LIST = 25
POSTS_PER_READING = 5
# Narrower than the printed figure, so that labels come out larger on a screen.
_NETWORK_WIDTH = 440


def form_of(plan: Plan, choice: Choice) -> dict[str, Any]:
    """Fill in the form as it would ask for this."""
    return {
        "seed": ", ".join(plan.seed),
        "method": plan.method,
        "settings": plan.settings,
        "random_state": plan.random_state,
        "posts": asdict(choice),
        "described": method_form(plan.method),
    }


def view_of(exploration: Exploration) -> dict[str, Any]:
    """Describe an exploration. The size of the result does not depend on the number of posts."""
    plan, topic = exploration.plan, exploration.topic
    return {
        "subject": exploration.subject,
        "form": form_of(plan, exploration.choice),
        "seed": ", ".join(plan.seed),
        "method": topic.method,
        "invented": topic.archive.invented,
        "notices": list(map(for_the_page, topic.notices)),
        "reading": for_the_page(" ".join(topic.archive.notices)),
        "window": window_of(topic.archive.options),
        **_totals(topic, exploration.previous),
        "cutoff": topic.cutoff,
        "at_least": _at_least(topic),
        "terms": plan.terms,
        "labels": plan.labels,
        "labels_outside": len(plan.labels) - len(topic.request.labels),
        "groups": {key_of(group): group.kept for group in topic.grouping if group.decided},
        "group_rows": _groups(topic),
        "undoing": [_undoing(step.plan, later.plan) for step, later in pairwise(exploration.steps)],
        "network": asdict(sketch(topic.network, width=_NETWORK_WIDTH)),
        "timeline": _timeline(posts_over_time(topic)),
        "hashtags": _terms(topic.hashtags, "hashtag"),
        "broader": _terms(topic.broader, "hashtag"),
        "keywords": _terms(topic.keywords, "keyword"),
        **_post_lists(topic, plan),
    }


def _totals(topic: Topic, previous: Topic) -> dict[str, int]:
    now, before = (each.archive.hashes[each.kept] for each in (topic, previous))
    both = int(np.isin(now, before, assume_unique=True).sum())
    return {
        "total": len(topic.archive),
        "kept": len(topic),
        "seeded": int((topic.kept & topic.seeded).sum()),
        "search": topic.search_posts,
        "gained": len(now) - both,
        "lost": len(before) - both,
    }


def _groups(topic: Topic) -> list[dict[str, Any]]:
    return [
        row | {"key": key_of(group), "word": None if group.word is None else group.word.text}
        for row, group in zip(records(topic.groups), topic.grouping, strict=True)
    ]


def _post_lists(topic: Topic, plan: Plan) -> dict[str, list[dict[str, Any]]]:
    labelled = [post for post in reversed(plan.labels) if post in topic.request.labels][:POSTS_PER_LIST]
    rows = topic.archive.rows_of(labelled) if labelled else {}
    lists = samples(topic, POSTS_PER_LIST) | {
        "questions": topic.questions(POSTS_PER_LIST),
        "labelled": topic.judged(np.array([rows[post] for post in labelled], np.int64)),
    }
    return {name: _posts(posts) for name, posts in lists.items()}


def _undoing(plan: Plan, later: Plan) -> dict[str, Any]:
    """Say which labels and terms an undo would change, so that the page can show it at once."""
    changes = {}
    for kind in ("labels", "terms"):
        then, now = getattr(plan, kind), getattr(later, kind)
        changes[kind] = {key: then.get(key) for key, _ in then.items() ^ now.items()}
    return changes


def more_of_group(exploration: Exploration, key: str, start: int) -> list[dict[str, Any]]:
    """List a group's next posts, in the order of `Topic.group_posts`."""
    topic, rows = exploration.topic, exploration.group(key).rows
    drawn = topic.archive.shuffled(rows, topic.request.random_state, start + POSTS_PER_READING)
    return _posts(topic.judged(drawn[start:]))


def query_view(query: TopicQuery) -> dict[str, Any]:
    """Describe a query. One that is untested has no figures."""
    figures = {"precision": query.precision, "recall": query.recall} if query.tested else {}
    return {"text": query.text, "tested": query.tested, **figures}


def _posts(posts: pd.DataFrame) -> list[dict[str, Any]]:
    return records(posts[["id", "text", "score", "reason"]])


def _at_least(topic: Topic) -> list[int]:
    """Count the posts that each cut-off from 0.01 to 1 would keep."""
    cutoffs = (np.arange(1, 101) / 100).astype(np.float32)
    scores = np.sort(topic.scores[topic.scores >= cutoffs[0]])
    return [len(scores) - int(below) for below in scores.searchsorted(cutoffs)]


def _timeline(counts: pd.DataFrame) -> dict[str, Any]:
    step = counts.attrs["step"]
    form = "%Y-%m-%d %H:%M" if "minute" in step or "hour" in step else "%Y-%m-%d"
    starts = [f"{start:{form}}" for start in counts["start"]]
    return {
        "starts": starts,
        "seed": counts["seed"].tolist(),
        "topic": counts["topic"].tolist(),
        "step": step,
        "note": counts.attrs["note"],
    }


def _terms(table: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    copied = ("score", "relation", "posts", "kept_posts", "new_posts", "authors", "examples")
    return [
        {
            "term": row[column],
            "query": str(Term.named(row[column])),
            "label": row.get("spelling", row[column]),
            **{name: row.get(name) for name in copied},
            **{name: row[name] and f"{row[name]:%Y-%m-%d}" for name in ("first_day", "last_day")},
        }
        for row in records(table.head(MAX_TERMS))
    ]
