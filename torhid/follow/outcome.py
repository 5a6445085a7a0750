"""A follower's folder as a topic."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from torhid.archive.store import Store
from torhid.expansion import Topic, expand
from torhid.follow.writers import NO_MATCH, TRAINING
from torhid.methods.contract import GroupDecision, Request
from torhid.reading import read
from torhid.topic.clusters import wordings_of
from torhid.topic.model import request_record


def read_topic(folder: Path, request: Request, model: str | None) -> Topic:
    """Fit `auto` on all the posts in a follower's folder, and overrule it where the follower differed."""
    posts = read([folder, folder / NO_MATCH, folder / TRAINING])
    request = replace(request, labels={}, groups={})
    topic = expand(posts=posts, model=model, **request_record(request))
    wordings = wordings_of(posts, np.arange(len(posts)))
    matched = Store(folder).holds(posts.read(["id"])["id"])
    groups = {
        "kept while following": GroupDecision.of(True, wordings[matched & ~topic.kept]),
        "not kept while following": GroupDecision.of(
            False, np.setdiff1d(wordings[topic.kept], wordings[matched])
        ),
    }
    return topic.refit(replace(request, groups={name: each for name, each in groups.items() if each.packed}))
