"""The set-up of every experiment notebook: which posts, which seeds, and who judges."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from torhid import datasets, html_view
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.evaluation.scoring import UNLABELLED
from torhid.experiments.judges import JudgedTask, column_and_value
from torhid.experiments.parameters import listed
from torhid.experiments.results import Results
from torhid.labels import Task, draw_terms, exists, name_for
from torhid.labels.task_file import TASK_FILE, home
from torhid.notebook import is_corpus, open_posts
from torhid.posts import SCHEMA
from torhid.query import parse

T = TypeVar("T")
#: A labelling task, or a column of the posts.
Labels = Task | str


class Experiment(Results):
    """The posts, tasks and judges of one run of a notebook, and the place for its results."""

    def __init__(
        self,
        tasks: Sequence[JudgedTask],
        judges: str,
        corpus: datasets.Corpus | None,
        out: str | PathLike[str] | None,
        full: bool,
    ) -> None:
        self.archive, self.tasks, self.judges, self.corpus = tasks[0].archive, list(tasks), judges, corpus
        super().__init__(out, self.archive.invented, full)

    def examples(
        self, seeds: str | Sequence[str] | None, count: int, usual: Sequence[str] = ()
    ) -> list[JudgedTask]:
        """Return `count` tasks to show in full: those of `seeds`, or the `usual`, or some of all."""
        by_seed = {parse(task.seed): task for task in self.tasks}
        if seeds is None:
            seeds = usual if set(map(parse, usual)) <= set(by_seed) else []
        if missing := [seed for seed in listed(seeds) if parse(seed) not in by_seed]:
            raise TorhidError(f"The example {missing[0]} is not one of `seeds`.")
        if len(listed(seeds)) > count:
            raise TorhidError(f"This notebook shows {count} of the seeds, so name no more as examples.")
        return _spread([by_seed[parse(seed)] for seed in listed(seeds)] or self.tasks, count)

    def offer(self, task: JudgedTask, terms: Iterable[str]) -> list[str]:
        """Say how many of the terms have no verdict, and return them.

        On the user's own posts, they are also made a labelling task.
        """
        verdicts = task.verdict(dict.fromkeys(terms))
        unjudged = list(verdicts.index[verdicts == UNLABELLED])
        if unjudged:
            print(f"{task.seed}: {len(unjudged)} of {len(verdicts)} terms are unjudged.")
        if unjudged and self.corpus is None:
            name = name_for(self.archive, task.seed, "unjudged")
            draw_terms(name, unjudged, task.seed, archive=self.archive)
            print(f'  Judge them with `torhid app --label {name}`, add "{name}" to `labels`, and run again.')
        return unjudged

    def __repr__(self) -> str:
        seeds = ", ".join(f"{task.seed} ({task.seeded.sum():,} posts)" for task in self.tasks)
        return f"{self.archive!r}\nSeeds: {seeds}\nJudges: {self.judges}"

    def _repr_html_(self) -> str:
        return html_view.view(html_view.paragraphs(repr(self).split("\n")))


def set_up(
    posts: Any,
    seeds: str | Sequence[str] | None = None,
    labels: Any = None,
    out: str | PathLike[str] | None = None,
    needs_labels: bool = True,
    *,
    reading: Mapping[str, Any] | None = None,
    full: bool = True,
    usual_seeds: Sequence[str] = (),
    look_seeds: int | None = None,
) -> Experiment:
    """Turn a notebook's parameters into posts, tasks and judges.

    Parameters
    ----------
    posts, reading
        See `torhid.notebook.open_posts`.
    seeds : str or list of str, optional
        By default those that `labels` are about, or else the corpus's.
    labels : str, list of str, or mapping of seed to those, optional
        Labelling tasks in ``data/labeled/``, of posts or of terms, or columns of the posts, such as
        ``"relevant"`` or ``"event is flood"``. A task serves the seed that it is about, unless a mapping
        says which. They take the place of a corpus's own labels.
    out, full
        See `Results`.
    needs_labels : bool
        Whether a seed that nothing judges is an error.
    usual_seeds : list of str
        The default seeds, for a corpus that has them all.
    look_seeds : int, optional
        How many of a corpus's default seeds a quick look takes.
    """
    posts = "sample" if posts is None else posts
    corpus = datasets.load(posts) if is_corpus(posts) else None
    if corpus and reading:
        raise TorhidError(f"`reading` is for your own files, and {posts} is a corpus. Leave it empty.")
    archive = corpus.archive if corpus else open_posts(posts, reading)
    given = _labels(labels, archive)
    usual = []
    if seeds is None and not (seeds := [seed for seed, _ in given if seed]) and corpus:
        usual = [task.seed for task in corpus.tasks]
        usual = list(usual_seeds) if usual_seeds and set(usual_seeds) <= set(usual) else usual
        fewer = usual[:look_seeds] if usual == list(usual_seeds) else _spread(usual, look_seeds or len(usual))
        seeds = usual if full else list(dict.fromkeys(fewer))
    wanted = {parse(seed): str(seed) for seed in listed(seeds)}
    _check_served(given, list(wanted.values()))
    tasks, judges = [], []
    for query, seed in wanted.items():
        own = [each for about, each in given if about is None or parse(about) == query]
        task, credits = _judged(seed, archive, corpus, own)
        if needs_labels and not (own or task.judged.any()):
            raise TorhidError(
                f"No labels say which posts are about {seed}. Set `labels` to a column of your file, or to "
                "a task from the labelling notebook."
            )
        tasks.append(task)
        judges += credits
    if any(task.judged.any() for task in tasks):
        judges.append("a term that no one judged takes its verdict from its labelled posts")
    experiment = Experiment(tasks, "; ".join(dict.fromkeys(judges)) or "none", corpus, out, full)
    if usual:
        experiment.grid(None, look=seeds, full=usual)
    return experiment


def _spread(items: Sequence[T], count: int) -> list[T]:
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, count)]


def _labels(labels: Any, archive: Archive) -> list[tuple[str | None, Labels]]:
    """Open the labels, each beside the seed that it serves, which a column does not tell."""
    columns = {name for part in archive.parts for name in part.read(rows=np.arange(0)).columns}

    def opened(name: str) -> Labels:
        if exists(name) and name in columns:
            raise TorhidError(f"{name} is both a column and a task. Write data/labeled/{name} for the task.")
        if exists(name):
            return Task(name)
        if column_and_value(name)[0] in columns:
            return name
        tasks = ", ".join(sorted(file.parent.name for file in home().glob(f"*/{TASK_FILE}"))) or "none"
        raise TorhidError(
            f"{name!r} is neither a labelling task (there are: {tasks}) nor a column of the posts (they "
            f"have: {', '.join(sorted(columns - set(SCHEMA))) or 'none of their own'})."
        )

    if isinstance(labels, Mapping):
        return [(seed, opened(str(name))) for seed, names in labels.items() for name in listed(names)]
    found = [opened(str(name)) for name in listed(labels or [])]
    return [(each.about if isinstance(each, Task) else None, each) for each in found]


def _check_served(given: Sequence[tuple[str | None, Labels]], seeds: Sequence[str]) -> None:
    if not seeds:
        raise TorhidError('Name the seeds, like ["#flood"].')
    for about, each in given:
        name = each.name if isinstance(each, Task) else each
        advice = f'say which seed they serve: {{"{seeds[0]}": "{name}"}}.'
        if about is None and len(seeds) > 1:
            raise TorhidError(f"The labels in {name} cannot be about all the seeds. In `labels`, {advice}")
        if about is not None and parse(about) not in map(parse, seeds):
            raise TorhidError(
                f"The labels of {name} are about {about}, which is not in `seeds`. Add it, or {advice}"
            )


def _judged(
    seed: str, archive: Archive, corpus: datasets.Corpus | None, labels: Sequence[Labels]
) -> tuple[JudgedTask, list[str]]:
    """Give a seed its labels, and say whose they are."""
    task = JudgedTask.of(seed, archive, *np.zeros((2, len(archive)), bool))
    if not task.seeded.any():
        raise TorhidError(f"No post has {parse(seed)}. Set `seeds` to hashtags that these posts have.")
    credits = []
    for each in labels:
        if isinstance(each, str):
            task = task.with_column(each)
            credits.append(f"for posts on {seed}, the column {each}")
            continue
        task = task.with_task(each)
        credits.append(f"for {each.scheme.unit}s on {seed}, {', '.join(each.annotators)} in {each.name}")
        if matching := each.definition["design"].get("matching"):
            credits.append(f"{each.name} was drawn from {matching} alone, so scores are of those posts")
    events = [each.event for each in (corpus.tasks if corpus else ()) if parse(each.seed) == parse(seed)]
    if corpus and events and not task.judged.any():
        task = replace(task, event=events[0], on_topic=corpus.on_topic(events[0]), judged=~task.judged)
        credits.append(f"for posts, the labels of {corpus.name} ({corpus.credit})")
    return task, credits
