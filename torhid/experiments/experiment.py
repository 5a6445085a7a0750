"""The set-up of every experiment notebook: which posts, which seeds, and who judges."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from torhid import datasets
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.evaluation.scoring import judge_terms, post_scores, reach
from torhid.experiments.results import Results
from torhid.labels import Task
from torhid.query import parse
from torhid.reading import read
from torhid.tokens import Mask, Rows

#: The name of the stand-in judge in `JudgedTask.judge`.
BY_POSTS = "labels of posts"


@dataclass(frozen=True, eq=False)
class JudgedTask:
    """A seed, and what is known about its topic.

    Attributes
    ----------
    seeded, on_topic, judged : ndarray
        For each row of the archive: whether it matches the seed, is labelled on topic, and has a label.
    verdicts : mapping
        Each judge's verdict on each term, where terms were labelled.
    """

    archive: Archive
    seed: str
    event: str
    seeded: Mask
    on_topic: Mask
    judged: Mask
    verdicts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def score(self, kept: Mask) -> dict[str, float]:
        """Score a dataset on the posts that have labels. See `post_scores`."""
        return post_scores(kept, self.on_topic, self.seeded, self._labelled())

    def reach(self, terms: Iterable[str]) -> float:
        """Return the share of the on-topic posts without the seed that these terms find."""
        return reach(self.archive, terms, self.on_topic, self.seeded)

    def labelled_rows(
        self, among: Mask | bool = True, size: int | None = None, random_state: int = 0
    ) -> Rows:
        """Draw up to `size` of the posts that have labels, in a seeded order."""
        return self.archive.shuffled(np.flatnonzero(self._labelled() & among), random_state)[:size]

    def _labelled(self) -> Mask:
        if not self.judged.any():
            raise TorhidError(f"No post is labelled for {self.seed}. Add a task of posts to `labels`.")
        return self.judged

    def judge(self, terms: Iterable[str]) -> pd.DataFrame:
        """Return a row of `term`, `judge` and `verdict` for each term and judge, in the terms' order.

        A term that a judge has not seen is ``unlabelled``. Without judges of terms, `judge_terms` stands in.
        """
        columns = ["term", "judge", "verdict"]
        if not self.verdicts:
            return judge_terms(self.archive, terms, self.on_topic, self.judged).assign(judge=BY_POSTS)[
                columns
            ]
        judges = self.verdicts.items()
        rows = [(term, judge, said.get(term, "unlabelled")) for term in terms for judge, said in judges]
        return pd.DataFrame(rows, columns=columns)


class Experiment(Results):
    """The posts, tasks and judges of one run of a notebook, and the place for its results."""

    def __init__(
        self, archive: Archive, tasks: Sequence[JudgedTask], judges: str, out: str | PathLike[str] | None
    ) -> None:
        super().__init__(out, archive.invented)
        self.archive, self.tasks, self.judges = archive, list(tasks), judges

    def examples(self, seeds: str | Sequence[str] | None, count: int) -> list[JudgedTask]:
        """Return `count` tasks to show in full: those of `seeds`, or else some from across the list."""
        by_seed = {parse(task.seed): task for task in self.tasks}
        chosen = self.tasks
        if seeds is not None:
            if missing := [seed for seed in listed(seeds) if parse(seed) not in by_seed]:
                raise TorhidError(f"The example {missing[0]} is not one of `seeds`.")
            chosen = [by_seed[parse(seed)] for seed in listed(seeds)] or chosen
        return [chosen[round(place)] for place in np.linspace(0, len(chosen) - 1, count)]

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
    """Turn a notebook's parameters into posts, tasks and judges.

    Parameters
    ----------
    posts : str, or anything that `torhid.read` takes
        One of `torhid.datasets.NAMES`, or the user's own posts.
    seeds : str or list of str, optional
        By default those that `labels` are about, or else all of the corpus's.
    labels : str, list of str, or mapping of seed to those, optional
        Labelling tasks in ``data/labeled/``, of posts or of terms. Each serves the seed that it is about,
        unless a mapping says which, in place of the corpus's own labels.
    out : path, optional
        See `Results`.
    needs_labels : bool
        Whether a seed that nothing judges is an error.

    Examples
    --------
    >>> task = set_up("sample", "#preterm").tasks[0]
    >>> task.score(task.seeded)["added"]
    0
    """
    corpus = datasets.load(posts) if isinstance(posts, str) and posts in datasets.NAMES else None
    archive = read(posts) if corpus is None else corpus.archive
    known = {parse(task.seed): task for task in (corpus.tasks if corpus else ())}
    given = _label_tasks(labels)
    if seeds is None:
        seeds = [seed for seed, _ in given] or [task.seed for task in known.values()]
    wanted = {parse(seed): str(seed) for seed in listed(seeds)}
    if not wanted:
        raise TorhidError('Name the seeds, like seeds: ["#flood"].')
    for about, each in given:
        if parse(about) not in wanted:
            raise TorhidError(
                f"The labels of {each.name} are about {about}, which is not in `seeds`. Add it, or say which "
                f'seed they serve: labels: {{"#seed": {each.name}}}.'
            )
    tasks, judges = [], []
    for query, seed in wanted.items():
        task = JudgedTask(archive, seed, seed, archive.mask(query), *np.zeros((2, len(archive)), bool))
        if not task.seeded.any():
            raise TorhidError(f"No post has {query}. Set `seeds` to hashtags that these posts have.")
        own = [each for about, each in given if parse(about) == query]
        if corpus and query in known and not any(each.scheme.unit == "post" for each in own):
            event = known[query].event
            task = replace(task, event=event, on_topic=corpus.on_topic(event), judged=~task.judged)
            judges.append(f"for posts, the labels of {corpus.name} ({corpus.credit})")
        for each in own:
            task = _with_labels(task, each)
            judges.append(f"for {each.scheme.unit}s on {seed}, {', '.join(each.annotators)} in {each.name}")
            if matching := each.definition["design"].get("matching"):
                judges.append(f"{each.name} was drawn from {matching} alone, so scores are of those posts")
        if needs_labels and not (own or task.judged.any()):
            raise TorhidError(
                f"No labels say which posts are about {seed}. Label a sample in the labelling notebook, and "
                "give its name as `labels`."
            )
        tasks.append(task)
    if any(task.judged.any() and not task.verdicts for task in tasks):
        judges.append("where no one judged terms, one is relevant if 80% of its labelled posts are on topic")
    return Experiment(archive, tasks, "; ".join(dict.fromkeys(judges)) or "none", out)


def _label_tasks(labels: Any) -> list[tuple[str, Task]]:
    """Open the labelling tasks, each beside the seed that it serves."""
    if isinstance(labels, Mapping):
        return [(seed, Task(name)) for seed, names in labels.items() for name in listed(names)]
    return [(task.about, task) for task in map(Task, listed(labels or []))]


def _with_labels(task: JudgedTask, labelled: Task) -> JudgedTask:
    if labelled.is_audit:
        raise TorhidError(
            f"{labelled.name} is an audit, drawn unevenly from one dataset, so scores on it would be biased. "
            "Label a random sample in the labelling notebook."
        )
    if not labelled.outcomes():
        raise TorhidError(f"No one has labelled anything in {labelled.name} yet.")
    if labelled.scheme.unit != "post":
        verdicts = {judge: dict(said) for judge, said in task.verdicts.items()}
        for term, votes in labelled.votes().items():
            for judge, decision in votes.items():
                verdicts.setdefault(judge, {})[term] = decision.label
        return replace(task, verdicts=verdicts)
    relevance = labelled.relevance(task.archive)
    on_topic, judged = task.on_topic.copy(), task.judged.copy()
    for post, row in task.archive.rows_of(relevance).items():
        if judged[row] and on_topic[row] != relevance[post]:
            raise TorhidError(f"{labelled.name} and another task disagree on post {post}. Use one of them.")
        on_topic[row], judged[row] = relevance[post], True
    return replace(task, on_topic=on_topic, judged=judged)
