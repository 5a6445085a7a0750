"""`auto`, fitted again and again on the newest posts of a stream."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.expansion import Topic
from torhid.follow.settings import FEWEST_POSTS, AutoFollowSettings, FollowSettings
from torhid.methods.auto import METHOD
from torhid.methods.auto.crawl import best_terms
from torhid.methods.auto.fit import fit
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import Request
from torhid.posts import SCHEMA
from torhid.query import Or
from torhid.tokens import Floats, Mask, Tokens
from torhid.topic.clusters import wordings_of
from torhid.topic.model import Model

#: The newest posts, which are learnt from and whose verdicts may still change.
WINDOW = 20_000
#: When it is time, a refit still waits for a quarter more posts, or for this many.
ENOUGH_NEWS = 500
#: Posts of each group that the user decided on, which teach as labels do.
GROUP_POSTS = 10
#: An everyday post stands for this many, if that cannot be counted. A stream brings all of a topic and a
#: sliver of the rest, and where the topic seems a large share of all posts, its words seem ordinary.
EVERYDAY_WEIGHT = 10
_COLUMNS = ["id", "text", "created_at", "author"]


class Refitter:
    """The `Guide` of `auto`. With a `topic`, it always learns from that topic's posts and decisions too.

    Only this run's own posts keep their times. The others were picked by searches, so they would tell
    falsely when the seed was in use.
    """

    def __init__(self, request: Request, settings: AutoFollowSettings, topic: Topic | None) -> None:
        self._request = request
        self._seed, self._cutoff = Or.of([request.seed, request.accept]), topic.cutoff if topic else 0.5
        fitted_with = topic.settings if topic else None
        self._fitting = fitted_with if isinstance(fitted_with, AutoSettings) else AutoSettings(settings.model)
        self.settings: FollowSettings = settings
        self.model = self._fitting.model
        self.notices: Sequence[str] = topic.notices if topic else ()
        # A model that cannot be had must stop the run before any post is paid for.
        self._fitting.open_model()
        self._lessons = _untimed(Archive([]))
        self._window = self._lessons.with_columns(seeded=False)
        self._model: Model | None = None
        #: All posts so far and the seed's, now and at the last fit.
        self._counts, self._fitted = np.zeros(2), np.zeros(2)
        if topic:
            self._learn_topic(topic)

    @property
    def is_ready(self) -> bool:
        return self._model is not None

    @property
    def seeded(self) -> Tokens:
        posts = Tokens.of(pl.concat([self._lessons["text"], self._window.filter("seeded")["text"]]))
        return posts.take(np.flatnonzero(self._seed.mask(posts)))

    def learn(self, posts: Archive, is_past: bool = False) -> None:
        seeded = pl.Series("seeded", posts.mask(self._seed))
        self._counts += np.array([0 if is_past else len(posts), seeded.sum()])
        new = _untimed(posts) if is_past else posts.read(_COLUMNS)
        window = pl.concat([self._window, new.with_columns(seeded)], rechunk=True)
        is_recent = pl.int_range(pl.len(), 0, -1) <= WINDOW
        is_anchor = pl.col("seeded") & (pl.col("seeded").cum_sum(reverse=True) <= self.settings.seed_posts)
        self._window = window.with_columns(pl.when(is_recent).then("created_at")).filter(
            is_recent | is_anchor
        )

    def matches(self, posts: Archive) -> Mask:
        """Until there is enough to learn from, no post matches. All get a second look."""
        if self._model is None or not len(posts):
            return np.zeros(len(posts), bool)
        return self._model.keeps(self._model.scores(posts))

    def is_due(self, is_time: bool) -> bool:
        if self._model is None:
            return bool(self._counts[1] >= self._fitting.least_posts)
        news = self._counts - self._fitted
        has_doubled = (news >= np.maximum(self._fitted, self._fitting.least_posts)).any()
        return bool(has_doubled or (is_time and news[0] > min(self._fitted[0] / 4, ENOUGH_NEWS)))

    def refresh(
        self, background: Archive, drawn_from: int | None = None
    ) -> Callable[[], pl.DataFrame | None]:
        own = pl.concat([self._window.select(_COLUMNS), self._lessons]).with_columns(chance=1.0)
        chance = min(len(background) / drawn_from, 1.0) if drawn_from else 1 / EVERYDAY_WEIGHT
        everyday = _untimed(background).with_columns(chance=chance)
        both = pl.concat([own, everyday]).unique("id", keep="first", maintain_order=True)
        return partial(self._refit, both, self._counts.copy())

    def _refit(self, both: pl.DataFrame, counts: Floats) -> pl.DataFrame | None:
        posts = Archive.of(both.drop("chance"))
        if len(posts) - posts.count(self._seed) < FEWEST_POSTS:
            return None
        finding = fit(self._request, posts, self._fitting, both["chance"].to_numpy())
        self._model = Model(METHOD.name, self._request, finding.scorer, self._cutoff)
        self._fitted, self.notices = counts, finding.notices
        terms = best_terms(self._request, posts, finding, self.settings.min_count)
        rank = pl.int_range(1, pl.len() + 1)
        return pl.DataFrame({"term": terms}, {"term": pl.String}).with_columns(
            score=1 / rank, reason=pl.format("number {} among the topic's terms", rank)
        )

    def second_look(self) -> dict[str, bool]:
        own = self._window.filter(pl.col("created_at").is_not_null(), ~pl.col("seeded")).select(_COLUMNS)
        return dict(zip(own["id"], self.matches(Archive.of(own)).tolist(), strict=True))

    def _learn_topic(self, topic: Topic) -> None:
        archive, size = topic.archive, self.settings.seed_posts
        order = archive.shuffled()
        rows = [order[kind[order]][:size] for kind in (topic.seeded, topic.kept, ~topic.kept)]
        labels: dict[str, bool] = {}
        if topic.request.groups:
            wordings = wordings_of(archive, np.arange(len(archive)))[order]
            for decision in topic.request.groups.values():
                members = order[np.isin(wordings, decision.wordings)][:GROUP_POSTS]
                labels |= dict.fromkeys(archive.read(["id"], members)["id"], decision.kept)
        self._request = replace(self._request, labels={**labels, **topic.request.labels})
        rows.append(np.fromiter(archive.rows_of(self._request.labels).values(), np.int64))
        self._lessons = _untimed(archive.take(np.unique(np.concatenate(rows))))
        self._counts[1] = len(self.seeded)


def _untimed(posts: Archive) -> pl.DataFrame:
    return posts.read(_COLUMNS).with_columns(created_at=pl.lit(None, SCHEMA["created_at"]))
