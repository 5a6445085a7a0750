"""`expand`: the one call from a seed and posts to a `Topic`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from torhid import methods
from torhid.archive import Archive, Recording, Source
from torhid.archive.cluster import on_cluster
from torhid.errors import TorhidError
from torhid.methods.contract import Method, Request
from torhid.query import QueryLike, parse
from torhid.reading import read
from torhid.tokens import Mask
from torhid.topic.model import Model, describe
from torhid.topic.request import check_labelled_posts, checked_request, seed_posts, unmatched
from torhid.topic.study import record
from torhid.topic.topic import FittedTopic, checked_cutoff

MIN_SEED_POSTS = 5
#: Above this share of posts with the seed, the archive was collected by that seed.
SATURATED = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Topic(FittedTopic):
    """A topic's hashtags, keywords, network and posts. Make one with `torhid.expand`.

    It never changes: `with_cutoff` and `refine` return a new one. `FittedTopic` describes its attributes.
    """

    _chosen: Method[Any]
    _source_notices: tuple[str, ...]

    def refine(
        self,
        *,
        accept: QueryLike = (),
        reject: QueryLike = (),
        exclude: QueryLike = (),
        labels: Mapping[str, bool] | None = None,
    ) -> Topic:
        """Fit again on the same posts, with these directions added to the earlier ones.

        Accepting a term undoes its rejection, and the reverse. See `torhid.expand` for what each does.
        """
        asked = describe(self.request)
        new = describe(Request(self.request.seed, parse(exclude), parse(accept), parse(reject)))
        for name, opposite in (("accept", "reject"), ("reject", "accept")):
            undone = set(map(_bare, new[opposite]))
            asked[name] = [term for term in asked[name] if _bare(term) not in undone] + new[name]
        asked["exclude"] += new["exclude"]
        asked["labels"] |= dict(labels if labels is not None else {})
        asked |= asdict(self.settings)
        refined = expand(posts=self.archive, method=self._chosen, cutoff=self.cutoff, **asked)
        # The posts are still those that the source gave, with whatever gaps it reported.
        notices = (*self._source_notices, *refined.notices)
        return replace(refined, notices=notices, source=self.source, _source_notices=self._source_notices)

    @property
    def study(self) -> dict[str, Any]:
        """What was run, on what and with which versions: the content of ``study.json``."""
        return record(self)

    def save(self, folder: str | PathLike[str], **options: Any) -> Path:
        """Write the tables, network, report, study file and model. See `torhid.export.save` for options."""
        from torhid.export import save

        return save(self, folder, **options)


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
    method : {"auto", "torhid", "f-torhid", "tweetretriever", "seed", "cooccurrence"}, or a `Method`
    exclude : str or list of str
        Queries whose posts are left out, even if they have the seed.
    accept : str or list of str
        Terms known to belong. Their posts are kept, and `auto` learns from them.
    reject : str or list of str
        Terms known not to belong. They are not listed, and `auto` never keeps a post because of them.
    labels : mapping of post id to bool
        Posts known to be on or off topic. They are kept or left out, and `auto` learns from them.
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
    chosen = fitted = methods.get(method)
    options, cutoff = chosen.settings.of(settings), checked_cutoff(cutoff)
    request = checked_request(seed, exclude, accept, reject, labels, random_state)
    source = posts if isinstance(posts, Source) else read(posts)
    described, notices = None, []
    source_notices: tuple[str, ...] = ()
    if isinstance(source, Archive):
        archive = source if client is None else on_cluster(source, client)
        seeded = seed_posts(request, archive)
        check_labelled_posts(request, archive)
        notices += unmatched(request, archive)
        usable = int(((seeded | archive.mask(request.accept)) & ~archive.mask(request.exclude)).sum())
        if chosen.learns and usable + sum(request.labels.values()) < MIN_SEED_POSTS:
            notices.append(
                f"Too few posts have the seed to learn from ({usable}; {chosen.name} needs "
                f"{MIN_SEED_POSTS}), so only those are returned. Add seeds, or try the word without its #."
            )
            fitted = methods.get("seed")
        finding = fitted.fit(request, archive, options if fitted is chosen else fitted.settings())
    elif chosen.gather is None:
        raise TorhidError(
            f"The method {chosen.name} cannot search a live source. Collect the posts first (torhid collect)."
        )
    else:
        recording = Recording(source)
        finding = chosen.gather(request, recording, options)
        archive = recording.seen()
        described, source_notices = recording.meter.describe(), tuple(recording.meter.notices)
        seeded = seed_posts(request, archive)
    model = Model(fitted.name, request, finding.scorer, cutoff)
    return Topic(
        method=chosen.name,
        archive=archive,
        model=model,
        settings=options,
        finding=finding,
        scores=model.scores(archive),
        seeded=seeded,
        notices=(*source_notices, *notices, *_about_the_posts(archive, seeded), *finding.notices),
        source=described,
        _chosen=chosen,
        _source_notices=source_notices,
    )


def _about_the_posts(archive: Archive, seeded: Mask) -> Iterator[str]:
    if seeded.mean() > SATURATED:
        yield (
            f"{seeded.mean():.0%} of the posts have the seed, so nothing can be said about the posts that it "
            "misses. To look wider, collect the hashtags listed here too (torhid collect), or add "
            "everyday posts of the same days."
        )
    if archive.invented:
        yield "These posts are invented. They show how torhid works and are evidence of nothing."
