"""Checking what a user asks for, alone and against the posts."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.copies import Hashes
from torhid.errors import TorhidError, check_whole
from torhid.methods.contract import GroupDecision, Request
from torhid.methods.seed import hashtag_counts
from torhid.query import NOTHING, And, Not, Or, Query, QueryLike, Term, parse
from torhid.tokens import Mask, Tokens
from torhid.topic.model import recorded_decision


def checked_request(
    seed: QueryLike,
    exclude: QueryLike | None,
    accept: QueryLike | None,
    reject: QueryLike | None,
    labels: Mapping[str, bool] | None,
    random_state: int,
) -> Request:
    """Make a request of the arguments of `torhid.expand`, or say what is wrong with them."""
    wanted = _checked_seed(seed)
    check_whole("random_state", random_state, 0, 2**32 - 1)
    return Request(
        wanted,
        exclude=Or.of([parse(exclude or ()), *_ruled_out(wanted)]),
        accept=parse(accept or ()),
        reject=parse(reject or ()),
        labels=_checked_labels(labels),
        random_state=int(random_state),
    )


def _ruled_out(seed: Query) -> list[Query]:
    """Exclude what a seed negates, so that it does not come back among the added posts.

    >>> print(*_ruled_out(parse(["#a -#x -#y", "#b -#x"])), sep=", ")
    #x, #y -((#a -#x -#y) OR (#b -#x))
    """
    negated = list(dict.fromkeys(_negated(seed)))
    always = [each for each in negated if _never_has(seed, each)]
    # A post that one alternative rules out may still match another.
    sometimes = [each for each in negated if each not in always]
    return [*always, And.of([Or.of(sometimes), Not(seed)])] if sometimes else always


def _negated(query: Query) -> Iterator[Query]:
    if isinstance(query, Not):
        yield query.operand
    elif isinstance(query, And | Or):
        for operand in query.operands:
            yield from _negated(operand)


def _never_has(query: Query, unwanted: Query) -> bool:
    if isinstance(query, And | Or):
        agree = any if isinstance(query, And) else all
        return agree(_never_has(operand, unwanted) for operand in query.operands)
    return query == Not(unwanted)


def _checked_seed(seed: QueryLike) -> Query:
    query = parse(seed)
    if not any(query.terms()) or query.mask(Tokens.of(pl.Series([""])))[0]:
        raise TorhidError(
            f"A seed must ask for a hashtag or a word, as in '#flood -#ad'; {str(query)!r} does not."
        )
    return query


def _is_yes_or_no(value: object) -> bool:
    return isinstance(value, bool | int | np.bool_ | np.integer) and value in (0, 1)


def _checked_labels(labels: Mapping[str, bool] | None) -> dict[str, bool]:
    if labels is not None and not hasattr(labels, "items"):
        raise TorhidError("labels must map post ids to True (on topic) or False.")
    checked = {}
    for post, label in () if labels is None else labels.items():
        if not _is_yes_or_no(label):
            raise TorhidError(f"The label of post {post} must be True (on topic) or False, not {label!r}.")
        checked[str(post)] = bool(label)
    return checked


def checked_decisions(groups: Mapping[str, Any] | None) -> dict[str, bool | None]:
    """Check decisions on groups that are given by name."""
    if groups is not None and not hasattr(groups, "items"):
        raise TorhidError("groups must map the names of groups to True (take in) or False (leave out).")
    decisions = dict(() if groups is None else groups.items())
    for name, kept in decisions.items():
        if kept is not None and not _is_yes_or_no(kept):
            raise TorhidError(f"The decision on the group {name!r} must be True or False, not {kept!r}.")
    return {name: None if kept is None else bool(kept) for name, kept in decisions.items()}


def with_decision(
    decisions: Mapping[str, GroupDecision],
    name: str,
    wordings: Hashes,
    kept: bool | None,
    with_seed: bool = False,
) -> dict[str, GroupDecision]:
    """Add a decision on a group, or undo it with None. A post that two groups have goes with the later."""
    others = {other: each for other, each in decisions.items() if other != name}
    if kept is None:
        return others
    rest = {
        other: GroupDecision.of(each.kept, np.setdiff1d(each.wordings, wordings), each.with_seed)
        for other, each in others.items()
    }
    return rest | {name: GroupDecision.of(kept, wordings, with_seed)}


def split_decisions(
    groups: Mapping[str, Any] | None,
) -> tuple[dict[str, GroupDecision], dict[str, bool | None]]:
    """Tell the decisions on groups that a study recorded from those that are given by name."""
    if not isinstance(groups, Mapping):
        return {}, checked_decisions(groups)
    records = {name: each for name, each in groups.items() if isinstance(each, Mapping)}
    try:
        recorded = {name: recorded_decision(each) for name, each in records.items()}
    except (KeyError, TypeError, ValueError):
        raise TorhidError("The record of the decisions on groups is damaged.") from None
    return recorded, checked_decisions({name: each for name, each in groups.items() if name not in records})


def check_labelled_posts(request: Request, archive: Archive) -> None:
    """Refuse labels of posts that the archive lacks."""
    if request.labels and (missing := sorted(request.labels.keys() - archive.rows_of(request.labels).keys())):
        raise TorhidError(f"{len(missing):,} labelled posts are not in this archive, such as {missing[0]}.")


def seed_posts(request: Request, archive: Archive) -> Mask:
    """Say which posts match the seed. It is an error if none does that is not excluded."""
    if not len(archive) and archive.notices:
        raise TorhidError(f"There are no posts to search. {archive.notices[-1]}")
    seeded = archive.mask(request.seed)
    if not seeded.any():
        raise TorhidError(f"No post has {request.seed}.{_suggestions(request.seed, archive)}")
    if not (seeded & ~archive.mask(request.exclude)).any():
        raise TorhidError(f"Every post with {request.seed} is excluded by {request.exclude}.")
    return seeded


def unmatched(request: Request, archive: Archive) -> list[str]:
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
    listed = ", ".join(
        f"#{name} ({posts[name]:,} post{'s' * (posts[name] > 1)})" for name in close or list(posts)[:3]
    )
    advice = (
        f" {'Closest' if close else 'Nothing is close; the commonest hashtags are'}: {listed}."
        if posts
        else ""
    )
    as_word = archive.count(f'"{wanted}"') if isinstance(seed, Term) and seed.is_hashtag else 0
    return advice + (f" The word {wanted} is in {as_word:,} posts: try it without #." if as_word else "")
