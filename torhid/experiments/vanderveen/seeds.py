"""The seeds that a comparison rests on, and what the default method makes of each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from torhid import datasets
from torhid.expansion import expand
from torhid.experiments.cache import Cache
from torhid.experiments.experiment import Experiment
from torhid.experiments.judges import JudgedTask
from torhid.experiments.parameters import listed
from torhid.posts import SCHEMA
from torhid.tokens import Mask


class AutoRun(NamedTuple):
    """The posts that ``auto`` keeps, and its list: the seed, then a hashtag and a keyword in turn."""

    kept: Mask
    terms: list[str]


def with_corpora(experiment: Experiment, names: str | Sequence[str]) -> list[JudgedTask]:
    """Return an experiment's tasks, and then those of more corpora, each on its own posts."""
    tasks = list(experiment.tasks)
    for corpus in map(datasets.load, listed(names)):
        experiment.invented |= corpus.archive.invented
        tasks += [
            replace(JudgedTask.of(seed, corpus.archive, corpus.on_topic(event)), event=event)
            for event, seed in corpus.tasks
        ]
    return tasks


def run_auto(task: JudgedTask, cache: Cache, random_state: int) -> AutoRun:
    """Run ``auto`` once for all the notebooks that compare with it."""

    def run(seed: str, random_state: int, _posts: object) -> AutoRun:
        topic = expand(seed, task.archive, random_state=random_state)
        in_turn = chain.from_iterable(zip_longest(topic.hashtags["hashtag"], topic.keywords["keyword"]))
        own = [term.text for term in topic.request.seed.terms()]
        return AutoRun(topic.kept, list(dict.fromkeys([*own, *filter(None, in_turn)])))

    # An archive changes as it is used, so the key takes its posts' hashes in its place.
    posts = task.archive.read(list(SCHEMA)).hash_rows().to_numpy()
    return cache.call(run, task.seed, random_state, posts)
