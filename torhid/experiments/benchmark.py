"""The benchmark's protocol: the stress variants of a pool, and one method's scores on one task."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.datasets.corpus import Corpus, CorpusTask
from torhid.evaluation.scoring import hashtag_scores
from torhid.expansion import Topic, expand
from torhid.experiments.judges import JudgedTask
from torhid.experiments.rival import bertopic_clusters as bertopic_clusters
from torhid.experiments.rival import seed_clusters as seed_clusters
from torhid.experiments.rival import sentence_vectors as sentence_vectors
from torhid.progress import track
from torhid.tokens import Rows

SPAM_COPIES = 500
#: An event's file is small if it has less than this share of the largest one's posts.
_SMALL = 0.5


class Trial(JudgedTask):
    """A task that the benchmark runs methods on, and plays the user for."""

    def hashtag_scores(self, hashtags: list[str]) -> dict[str, float]:
        """Judge the top 15 of a ranked list."""
        return hashtag_scores(self.archive, hashtags, self.on_topic, self.seeded, judged=self.judged)

    def answered(self, topic: Topic, rounds: int = 5, questions: int = 20) -> Topic:
        """Play the person: answer the topic's questions from the gold labels, and refit after each round."""
        for _ in range(rounds):
            rows = self.archive.rows_of(topic.questions(questions)["id"])
            topic = topic.refine(labels={post: self.on_topic[row] for post, row in rows.items()})
        return topic

    def decided(self, topic: Topic, decisions: int = 10, posts: int = 5) -> Topic:
        """Play the person: read a few posts of each of the first groups, and keep it if most are on topic."""
        read = {
            group.name: self.archive.shuffled(group.rows, topic.request.random_state, posts)
            for group in topic.grouping[:decisions]
        }
        return topic.refine(groups={name: self.on_topic[rows].mean() > 1 / 2 for name, rows in read.items()})

    def collected(self, method: str, random_state: int = 0) -> list[str]:
        """Return the top hashtags that a method finds in the seed's posts alone."""
        posts = self.archive.take(np.flatnonzero(self.seeded))
        return list(
            expand(self.seed, posts, method, random_state=random_state, hashtags=15).hashtags["hashtag"]
        )

    def run(self, method: str = "auto", **settings: Any) -> Topic:
        return expand(self.seed, self.archive, method, **settings)


def plain(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """The pool as it is."""
    return Trial.of(task.seed, pool.archive, pool.on_topic(task.event))


def _collections(pool: Corpus) -> pl.Series:
    """Name the event that each post was collected for or, in a corpus that does not say, is about."""
    return pool.labels.get_column("collection", default=pool.labels["topics"].list.first().fill_null(""))


def quartered(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """Cut the event's own posts to a quarter, so that its neighbours outweigh it."""
    own = (_collections(pool) == task.event).to_numpy()
    return plain(pool.take(np.flatnonzero(~own | (random.random(len(pool)) < 0.25))), task, random)


def small_events(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """Leave out the large events' posts, and their tasks."""
    collections = _collections(pool)
    sizes = {event: int((collections == event).sum()) for event in pool.events}
    large = [event for event, size in sizes.items() if size >= _SMALL * max(sizes.values())]
    if task.event in large:
        return None
    return plain(pool.take(np.flatnonzero(~collections.is_in(large).to_numpy())), task, random)


def _with_times(pool: Corpus, times: pl.Series) -> Corpus:
    return replace(pool, archive=Archive.of(pool.archive.to_polars().with_columns(times)))


def random_times(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """Deal the times out at random, as if every topic were a standing one."""
    times = pool.archive.read(["created_at"], random.permutation(len(pool)))["created_at"]
    return plain(_with_times(pool, times), task, random)


def no_times(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """Drop the times: the comparison for `random_times`."""
    return plain(
        _with_times(pool, pool.archive.read(["created_at"])["created_at"].clear(len(pool))), task, random
    )


def spammed(pool: Corpus, task: CorpusTask, random: np.random.Generator) -> Trial | None:
    """Add an off-topic post with the seed and three unrelated hashtags, many times over and unscored."""
    on_topic, tags = pool.on_topic(task.event), pool.archive.tokens().hashtags()
    counts = tags.filter(~on_topic).explode().drop_nulls().value_counts()
    unrelated = counts.filter(~pl.col("hashtags").is_in(tags.filter(on_topic).explode().implode()))
    commonest = unrelated.sort("count", "hashtags", descending=True)["hashtags"].head(100)
    added = " ".join([task.seed, *("#" + commonest.gather(random.choice(len(commonest), 3, replace=False)))])
    post = pool.archive.read(rows=np.repeat(random.choice(np.flatnonzero(~on_topic)), SPAM_COPIES))
    spam = post.with_columns(
        id="spam-" + pl.int_range(pl.len()).cast(pl.String), text=pl.col("text") + f" {added}"
    )
    archive = Archive([*pool.archive.parts, *Archive.of(spam).parts])
    return Trial.of(
        task.seed, archive, np.pad(on_topic, (0, SPAM_COPIES)), np.arange(len(archive)) < len(pool)
    )


Variant = Callable[[Corpus, CorpusTask, np.random.Generator], Trial | None]


def trials(pool: Corpus, variant: Variant = plain, random_state: int = 0) -> Iterator[Trial]:
    """Yield a trial for each task of the pool that the variant keeps."""
    for number, task in enumerate(track(pool.tasks, f"{pool.name}, {variant.__name__}", unit="task")):
        if trial := variant(pool, task, np.random.default_rng([random_state, number])):
            yield trial


def as_one_topic(pool: Corpus, random_state: int = 0) -> tuple[Topic, Rows]:
    """Take the posts of a pool that have one label each as a single topic, and number their labels."""
    labelled = pool.take(np.flatnonzero((pool.labels["topics"].list.len() == 1).to_numpy()))
    topic = expand([task.seed for task in pool.tasks], labelled.archive, "seed", random_state=random_state)
    classes = labelled.labels["topics"].list.first().rank("dense").to_numpy()
    return replace(topic, scores=np.ones(len(labelled), np.float32)), classes
