"""The set-up of every experiment notebook: which posts, which seeds, and who judges."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from torhid import datasets
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.evaluation.results import Results
from torhid.evaluation.scoring import judge_terms, post_scores
from torhid.query import parse
from torhid.reading import read
from torhid.tokens import Mask

if TYPE_CHECKING:
    import pandas as pd

#: The name of the stand-in judge in `Task.judge`.
BY_POSTS = "labels of posts"


@dataclass(frozen=True, eq=False)
class Task:
    """A seed, and what is known about its topic.

    Attributes
    ----------
    seeded, on_topic, judged : ndarray
        For each row of the archive: whether it matches the seed, is labelled on topic, and has a label at all.
    """

    archive: Archive
    seed: str
    event: str
    seeded: Mask
    on_topic: Mask
    judged: Mask

    def score(self, kept: Mask) -> dict[str, float]:
        """Score a dataset on the posts that have labels. See `post_scores`."""
        return post_scores(kept, self.on_topic, self.seeded, self.judged)

    def judge(self, terms: Iterable[str]) -> pd.DataFrame:
        """Return a row of `term`, `judge` and `verdict` for each term and judge, in the terms' order."""
        table = judge_terms(self.archive, terms, self.on_topic, self.judged)
        return table.assign(judge=BY_POSTS)[["term", "judge", "verdict"]]


class Experiment(Results):
    """The posts, tasks and judges of one run of a notebook, and the place for its results."""

    def __init__(
        self, archive: Archive, tasks: Sequence[Task], judges: str, out: str | PathLike[str] | None
    ) -> None:
        super().__init__(out, archive.invented)
        self.archive, self.tasks, self.judges = archive, list(tasks), judges

    def __repr__(self) -> str:
        seeds = ", ".join(f"{task.seed} ({task.seeded.sum():,} posts)" for task in self.tasks)
        return f"{self.archive!r}\nSeeds: {seeds}\nJudges: {self.judges}"

    def _repr_html_(self) -> str:
        body = "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).split("\n"))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def listed(value: Any) -> list[Any]:
    """Make a list of a parameter, since ``papermill -p`` can give only one value.

    >>> listed("#flood"), listed([5, 10])
    (['#flood'], [5, 10])
    """
    return list(value) if isinstance(value, list | tuple) else [value]


def set_up(
    posts: Any,
    seeds: str | Sequence[str] | None = None,
    labels: Any = None,
    out: str | PathLike[str] | None = None,
    needs_labels: bool = True,
) -> Experiment:
    """Turn a notebook's parameters into posts, tasks and judges."""
    corpus = datasets.load(posts) if isinstance(posts, str) and posts in datasets.NAMES else None
    archive = read(posts) if corpus is None else corpus.archive
    known = {parse(task.seed): task for task in corpus.tasks} if corpus else {}
    wanted = [task.seed for task in known.values()] if seeds is None else listed(seeds)
    if not wanted:
        raise TorhidError('Name the seeds, like seeds: ["#flood"].')
    tasks = []
    for seed in wanted:
        query = parse(seed)
        seeded = archive.mask(query)
        if not seeded.any():
            raise TorhidError(f"No post has {query}. Set `seeds` to hashtags that these posts have.")
        if corpus and query in known:
            event = known[query].event
            tasks.append(
                Task(archive, seed, event, seeded, corpus.on_topic(event), np.ones(len(archive), bool))
            )
        elif needs_labels:
            raise TorhidError(f"Nothing says which posts are about {seed}. Label some, and set `labels`.")
        else:
            tasks.append(Task(archive, seed, seed, seeded, *np.zeros((2, len(archive)), bool)))
    return Experiment(
        archive, tasks, f"the labels of {corpus.name} ({corpus.credit})" if corpus else "none", out
    )
