"""`expand`: the one call from a seed and posts to a `Topic`."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl

from torhid import methods
from torhid.archive import Archive, Recording, Source
from torhid.archive.cluster import on_cluster
from torhid.errors import TorhidError
from torhid.methods.contract import Request
from torhid.methods.seed import METHOD as SEED_METHOD
from torhid.methods.seed import hashtag_counts
from torhid.query import NOTHING, And, Not, Or, Query, QueryLike, Term, parse
from torhid.reading import read
from torhid.tokens import Tokens
from torhid.topic.model import Model
from torhid.topic.topic import Topic, checked_cutoff

MIN_SEED_POSTS = 5
#: Above this share of posts with the seed, the archive was collected by that seed.
SATURATED = 0.9


def expand(
    seed: QueryLike,
    posts: Any,
    method: str = "auto",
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
    method : {"auto", "torhid", "f-torhid", "tweetretriever", "seed", "cooccurrence"}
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
    chosen = methods.get(method)
    options, cutoff = chosen.settings.of(settings), checked_cutoff(cutoff)
    wanted = _checked_seed(seed)
    # What a seed rules out must not come back among the added posts.
    ruled_out = [each.operand for each in And.members(wanted) if isinstance(each, Not)]
    request = Request(
        wanted,
        exclude=Or.of([parse(exclude or ()), *ruled_out]),
        accept=parse(accept or ()),
        reject=parse(reject or ()),
        labels=_checked_labels(labels),
        random_state=_checked_state(random_state),
    )
    source = posts if isinstance(posts, Source) else read(posts)
    notices: list[str] = []
    fitted = method
    if isinstance(source, Archive):
        archive = source if client is None else on_cluster(source, client)
        seeded = _seed_posts(request, archive)
        _check_labelled_posts(request, archive)
        notices += _unmatched(request, archive)
        usable = int(((seeded | archive.mask(request.accept)) & ~archive.mask(request.exclude)).sum())
        if chosen.learns and usable + sum(request.labels.values()) < MIN_SEED_POSTS:
            notices.append(
                f"Too few posts have the seed to learn from ({usable}; {method} needs {MIN_SEED_POSTS}), "
                "so only those are returned. Add seeds, or try the word without its #."
            )
            fitted, finding = "seed", SEED_METHOD.fit(request, archive, SEED_METHOD.settings())
        else:
            finding = chosen.fit(request, archive, options)
    else:
        recording = Recording(source)
        finding = chosen.fit(request, recording, options)
        archive = recording.seen()
        notices += getattr(source, "notices", ())
        seeded = _seed_posts(request, archive)
    if seeded.mean() > SATURATED:
        notices.append(
            f"{seeded.mean():.0%} of the posts have the seed, so nothing can be said about the posts that it "
            "misses. To look wider, collect the hashtags listed here too (torhid collect), or add "
            "everyday posts of the same days."
        )
    if archive.invented:
        notices.append("These posts are invented. They show how torhid works and are evidence of nothing.")
    model = Model(fitted, request, finding.scorer, cutoff)
    described = source.describe() if hasattr(source, "describe") else None
    all_notices = (*notices, *finding.notices)
    return Topic(
        archive, model, options, finding, model.scores(archive), seeded, all_notices, described, method
    )


def _checked_seed(seed: QueryLike) -> Query:
    query = parse(seed)
    if not any(query.terms()) or query.mask(Tokens.of(pl.Series([""])))[0]:
        raise TorhidError(
            f"A seed must ask for a hashtag or a word, as in '#flood -#ad'; {str(query)!r} does not."
        )
    return query


def _checked_state(random_state: int) -> int:
    if not isinstance(random_state, int | np.integer) or not 0 <= random_state < 2**32:
        raise TorhidError(f"random_state must be a whole number from 0 to {2**32 - 1}, not {random_state!r}.")
    return int(random_state)


def _checked_labels(labels: Mapping[str, bool] | None) -> dict[str, bool]:
    if labels is not None and not hasattr(labels, "items"):
        raise TorhidError("labels must map post ids to True (on topic) or False.")
    checked = {}
    for post, label in () if labels is None else labels.items():
        if not isinstance(label, bool | int | np.bool_ | np.integer) or label not in (0, 1):
            raise TorhidError(f"The label of post {post} must be True (on topic) or False, not {label!r}.")
        checked[str(post)] = bool(label)
    return checked


def _check_labelled_posts(request: Request, archive: Archive) -> None:
    if request.labels and (missing := sorted(request.labels.keys() - archive.rows_of(request.labels).keys())):
        raise TorhidError(f"{len(missing):,} labelled posts are not in this archive, such as {missing[0]}.")


def _seed_posts(request: Request, archive: Archive) -> np.typing.NDArray[np.bool_]:
    if not len(archive) and archive.notices:
        raise TorhidError(f"There are no posts to search. {archive.notices[-1]}")
    seeded = archive.mask(request.seed)
    if not seeded.any():
        raise TorhidError(f"No post has {request.seed}.{_suggestions(request.seed, archive)}")
    if not (seeded & ~archive.mask(request.exclude)).any():
        raise TorhidError(f"Every post with {request.seed} is excluded by {request.exclude}.")
    return seeded


def _unmatched(request: Request, archive: Archive) -> list[str]:
    """Name the further seeds and the directions that match no post, as a slip of the keyboard would."""
    named = {
        "seed": request.seed if isinstance(request.seed, Or) else NOTHING,
        "exclusion": request.exclude,
        "accepted term": request.accept,
        "rejected term": request.reject,
    }
    listed = [(kind, each) for kind, query in named.items() for each in Or.members(query)]
    idle = [f"the {kind} {each}" for kind, each in listed if not archive.count(each)]
    return [f"No post has {' or '.join(idle)}, so that changes nothing. Check the spelling."] if idle else []


def _suggestions(seed: Query, archive: Archive) -> str:
    posts = dict(hashtag_counts(archive, np.arange(len(archive))).head(50_000).iter_rows())
    wanted = next(seed.terms()).text.removeprefix("#")
    close = get_close_matches(wanted, posts, 3, 0.7)
    listed = ", ".join(f"#{name} ({posts[name]:,} posts)" for name in close or list(posts)[:3])
    advice = (
        f" {'Closest' if close else 'Nothing is close; the commonest hashtags are'}: {listed}."
        if posts
        else ""
    )
    as_word = archive.count(f'"{wanted}"') if isinstance(seed, Term) and seed.is_hashtag else 0
    return advice + (f" The word {wanted} is in {as_word:,} posts: try it without #." if as_word else "")
