"""`expand`: the one call from a seed and posts to a `Topic`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torhid import methods
from torhid.archive import Archive, Recording, Source
from torhid.archive.cluster import on_cluster
from torhid.describe import description, periods
from torhid.describe.comparison import Comparison
from torhid.describe.drivers import drivers
from torhid.describe.selection import Selection
from torhid.describe.splitting import READ, find_subtopics
from torhid.describe.subtopics import Subtopics
from torhid.describe.trends import trends
from torhid.errors import TorhidError
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import Finding, Method, Request, too_few_posts
from torhid.methods.settings import Settings
from torhid.posts import Moment
from torhid.query import QueryLike, parse
from torhid.reading import read
from torhid.tokens import Mask
from torhid.topic.model import Model, request_record
from torhid.topic.request import (
    check_labelled_posts,
    checked_decisions,
    checked_request,
    seed_posts,
    split_decisions,
    unmatched,
    with_decision,
)
from torhid.topic.study import record
from torhid.topic.topic import FittedTopic, checked_cutoff

if TYPE_CHECKING:
    import pandas as pd

MIN_SEED_POSTS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Topic(FittedTopic):
    """A topic's hashtags, keywords, network and posts. Make one with `torhid.expand`.

    It never changes: `with_cutoff` and `refine` return a new one. `FittedTopic` describes its attributes.
    """

    _chosen: Method[Any]
    #: Those that no refit outdates: the gaps that a live source reported, or what a rerun found changed.
    _lasting_notices: tuple[str, ...]

    def refine(
        self,
        *,
        accept: QueryLike = (),
        reject: QueryLike = (),
        exclude: QueryLike = (),
        labels: Mapping[str, bool] | None = None,
        groups: Mapping[str, bool | None] | None = None,
    ) -> Topic:
        """Fit again on the same posts, with these directions added to the earlier ones.

        Accepting a term undoes its rejection, and the reverse. `groups` takes some of this topic's `groups`
        in (True) or out (False), or undoes a decision (None). See `torhid.expand` for the others.
        """
        asked = request_record(self.request)
        new = request_record(Request(self.request.seed, parse(exclude), parse(accept), parse(reject)))
        for name, opposite in (("accept", "reject"), ("reject", "accept")):
            undone = set(map(_bare, new[opposite]))
            asked[name] = [term for term in asked[name] if _bare(term) not in undone] + new[name]
        asked["exclude"] += new["exclude"]
        asked["labels"] |= dict(labels if labels is not None else {})
        del asked["groups"]
        decisions = dict(self.request.groups)
        for name, kept in checked_decisions(groups).items():
            wordings = (decisions[name] if name in decisions else self.group(name)).wordings
            decisions = with_decision(decisions, name, wordings, kept)
        return self.refit(replace(checked_request(**asked), groups=decisions))

    def refit(self, request: Request) -> Topic:
        """Fit the same method on the same posts for another request, reusing what work it can."""
        if self._has_finding_for(request):
            model = replace(self.model, request=request)
            scores = model.scores(self.archive)
            return replace(self, model=model, scores=scores, earlier_groups=self._seen_groups())
        refitted = _fitted(request, self.archive, self._chosen, self.settings, self.cutoff, self.finding)
        notices = (*self._lasting_notices, *refitted.notices)
        if self.is_restored:
            notices += (
                f"This is a new fit by today's {self.method}, which has changed since the saved model was "
                f"made. It keeps {len(refitted):,} posts, where that kept {len(self):,}.",
            )
        return replace(
            refitted,
            notices=notices,
            source=self.source,
            earlier_groups=self._seen_groups(),
            _lasting_notices=self._lasting_notices,
        )

    def _has_finding_for(self, request: Request) -> bool:
        """Say whether a new fit could add nothing: torhid's methods learn nothing from decisions on groups.

        One that can `revise` its finding lists its terms afresh for them.
        """
        only_groups = replace(request, groups=self.request.groups) == self.request
        return only_groups and self.method in methods.NAMES and self.finding.revise is None

    def subtopics(self, count: int | None = None, *, read: int = READ) -> Subtopics[Topic]:
        """Split the posts into subtopics: `count` of them, or as many as they fall into, up to 30.

        The sentence model reads up to `read` different posts, 400 to 1,000 a second. The others are
        sorted by their words. A method with no model of its own gets the default one.

        Examples
        --------
        >>> import torhid
        >>> subtopics = torhid.expand("#preterm", torhid.sample()).subtopics(3)
        >>> subtopics.posts["subtopic"].nunique()
        3
        """
        settings = self.settings if isinstance(self.settings, AutoSettings) else AutoSettings()
        return find_subtopics(self, count, settings.open_model(), read)

    def over_time(self, step: str | None = None) -> pd.DataFrame:
        """Count the posts of the `seed`, the `topic` and the `archive` per `step`, such as ``"day"``."""
        return periods.posts_over_time(self, step)

    def terms_over_time(self, terms: str | Iterable[str], step: str | None = None) -> pd.DataFrame:
        """Count the posts that match each of these queries.

        A row has the query as its `series`, a step's `start` and `end`, its `posts` with the query and their
        `share` of the topic's posts in that step.
        """
        return periods.terms_over_time(self, terms, step)

    def trends(self, limit: int = description.TRENDS) -> pd.DataFrame:
        """List the terms that rose, fell, or rose and fell, in order of time.

        Each had a spell from when it `took_off` until it `faded`, with so many different `posts`. It was in
        `share_then` of the topic's posts in that spell, and in `share_otherwise` outside it.
        """
        return trends(Selection.of(self), limit)

    def between(self, since: Moment | None = None, until: Moment | None = None) -> Selection:
        """Take the posts from `since` up to, but not at, `until`, for `torhid.compare`."""
        return Selection.of(self).between(since, until)

    def drivers(self, limit: int = description.DRIVERS) -> pd.DataFrame:
        """List the kinds of post, and the top authors, mentions, sites and repeated texts.

        Each `name` of a `kind` has its `posts`, their `share`, and its `distinct_posts`, in which copies and
        templates count once. ``attrs["note"]`` says if one account or text dominates.
        """
        return drivers(self, limit)

    def to_collect(self) -> pd.DataFrame:
        """List the hashtags and phrases to collect next, and those too general. `query` joins them."""
        return description.to_collect(self)

    def describe(
        self,
        subtopics: int | Subtopics[Topic] | None = None,
        comparison: Comparison | None = None,
        terms: Iterable[str] = (),
    ) -> description.Description:
        """Gather all that can be said of the topic, for `save`.

        Parameters
        ----------
        subtopics : int or Subtopics, optional
            How many to find, or those that you have found and renamed.
        comparison : Comparison, optional
            By default the seed's posts against the added ones, or else the earlier half against the later.
        terms : list of str
            Queries to follow over time. By default, the terms that changed most.
        """
        found = subtopics if isinstance(subtopics, Subtopics) else self.subtopics(subtopics)
        found.check_topic(self)
        followed = (terms,) if isinstance(terms, str) else tuple(terms)
        return description.Description(found, comparison or description.usual_comparison(self), followed)

    @property
    def study(self) -> dict[str, Any]:
        """What was run, on what and with which versions: the content of ``study.json``."""
        return record(self)

    def save(
        self, folder: str | PathLike[str], *, describe: bool | description.Description = False, **options: Any
    ) -> Path:
        """Write the tables, network, report, study file and model. See `torhid.export.save` for options.

        `describe` adds the subtopics and all else that `describe` gives: pass True, or its result.
        """
        from torhid.export import save

        if not isinstance(describe, bool | description.Description):
            raise TorhidError("describe must be True, or what topic.describe(...) returns.")
        return save(
            self, folder, description=self.describe() if describe is True else describe or None, **options
        )


def _bare(term: str) -> str:
    return term.strip('"').removeprefix("#")


def expand(
    seed: QueryLike,
    posts: Any,
    method: str | Method[Any] = "auto",
    *,
    exclude: QueryLike | None = (),
    accept: QueryLike | None = (),
    reject: QueryLike | None = (),
    labels: Mapping[str, bool] | None = None,
    groups: Mapping[str, Any] | None = None,
    cutoff: float = 0.5,
    random_state: int = 0,
    client: Any = None,
    **settings: Any,
) -> Topic:
    """Find a topic's hashtags, keywords, network and posts from a seed.

    Parameters
    ----------
    seed : str or list of str
        A query such as ``"#preterm"``. Several are ORed.
    posts : Archive, live source, or anything that `torhid.read` takes
    method : {"auto", "torhid", "f-torhid", "tweetretriever", "seed", "search", "cooccurrence"}, or a `Method`
    exclude : str or list of str
        Queries whose posts are left out, even if they have the seed.
    accept : str or list of str
        Terms known to belong. Their posts are kept, and `auto` learns from them.
    reject : str or list of str
        Terms known not to belong. They are not listed, and `auto` never keeps a post because of them.
    labels : mapping of post id to bool
        Posts known to be on or off topic. They are kept or left out, and `auto` learns from them.
    groups : mapping of name to bool
        Groups to take in or leave out, of those that the topic has without this argument. A study's record
        of such decisions is taken too.
    cutoff : float
        The least score of a kept post.
    random_state : int
        The same posts and `random_state` give the same topic.
    client : distributed.Client, optional
        A Dask cluster to count and score an archive's parts on. The result is the same.
    **settings
        The method's own settings, which ``torhid methods`` lists.

    Examples
    --------
    >>> import torhid
    >>> topic = torhid.expand("#preterm", torhid.sample(), method="cooccurrence", hashtags=3)
    >>> len(topic.hashtags)
    3
    """
    chosen = methods.get(method)
    options, cutoff = chosen.settings.of(settings), checked_cutoff(cutoff)
    recorded, named = split_decisions(groups)
    request = replace(checked_request(seed, exclude, accept, reject, labels, random_state), groups=recorded)
    source = posts if isinstance(posts, Source) else read(posts)
    if isinstance(source, Archive):
        topic = _fitted(request, on_cluster(source, client), chosen, options, cutoff)
    else:
        topic = _gathered(request, Recording(source), chosen, options, cutoff)
    return topic.refine(groups=named) if named else topic


def _fitted(
    request: Request,
    archive: Archive,
    chosen: Method[Any],
    settings: Settings,
    cutoff: float,
    earlier: Finding | None = None,
) -> Topic:
    seeded = seed_posts(request, archive)
    check_labelled_posts(request, archive)
    notices, fitted = unmatched(request, archive), chosen
    if chosen.learns:
        usable = int(((seeded | archive.mask(request.accept)) & ~archive.mask(request.exclude)).sum())
        if usable + sum(request.labels.values()) < MIN_SEED_POSTS:
            notices.append(too_few_posts(usable, chosen.name, MIN_SEED_POSTS))
            fitted = methods.get("seed")
    finding = earlier.revise(request) if earlier and earlier.revise else None
    finding = finding or fitted.fit(request, archive, settings if fitted is chosen else fitted.settings())
    model = Model(fitted.name, request, finding.scorer, cutoff)
    return topic_of(model, finding, archive, seeded, chosen, settings, notices)


def _gathered(
    request: Request, recording: Recording, chosen: Method[Any], settings: Settings, cutoff: float
) -> Topic:
    if chosen.gather is None:
        raise TorhidError(
            f"The method {chosen.name} cannot search a live source. Collect the posts first (torhid collect)."
        )
    finding = chosen.gather(request, recording, settings)
    model, notices = Model(chosen.name, request, finding.scorer, cutoff), tuple(recording.meter.notices)
    seen = recording.seen()
    topic = topic_of(model, finding, seen, seed_posts(request, seen), chosen, settings, notices)
    return replace(topic, source=recording.meter.describe(), _lasting_notices=notices)


def topic_of(
    model: Model,
    finding: Finding,
    archive: Archive,
    seeded: Mask,
    method: Method[Any],
    settings: Settings,
    notices: Sequence[str],
) -> Topic:
    """Score an archive with a fitted model. `seeded` are its `seed_posts`."""
    topic = Topic(
        method=method.name,
        archive=archive,
        model=model,
        settings=settings,
        finding=finding,
        scores=model.scores(archive),
        seeded=seeded,
        notices=(),
        source=None,
        earlier_groups={},
        given_groups=None,
        is_restored=False,
        _chosen=method,
        _lasting_notices=(),
    )
    return replace(topic, notices=(*notices, *_about_the_posts(topic), *finding.notices))


def _about_the_posts(topic: Topic) -> Iterator[str]:
    if topic.is_saturated:
        yield (
            f"These posts seem to have been collected by the seed, which {topic.seeded.mean():.0%} of them "
            "have, so nothing can be said about the posts that it misses. To look wider, collect the "
            "hashtags listed here too (torhid collect)."
        )
    if topic.archive.invented:
        yield "These posts are invented. They show how torhid works and are evidence of nothing."
