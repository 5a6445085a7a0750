"""Naming subtopics by the terms that set each apart from the others."""

from collections.abc import Collection

import numpy as np
import polars as pl

from torhid.copies import first_copies
from torhid.describe.selection import Selection
from torhid.describe.terms import Terms, log_odds
from torhid.tokens import Rows

_TERMS, _NAME_TERMS = 8, 3
_EVERYWHERE, _FEW_POSTS = 0.4, 30
# In standard errors.
_BEYOND_CHANCE = 3
_LISTS = ("telling", "words", "hashtags")


def named(whole: Selection, numbers: Rows) -> pl.DataFrame:
    """Give each `number` its `subtopic` name, its `telling` terms, and those as `words` and `hashtags`."""
    posts = whole.sample.with_columns(number=numbers[whole.sample["row"].to_numpy()])
    parts = range(1, numbers.max() + 1)
    once = posts.filter(pl.struct("family", "number").is_first_distinct())
    found = _telling(once, parts, whole.seed_words, _EVERYWHERE, 0)
    if nameless := [number for number in parts if not found[number][0]]:
        # A subtopic that is one template has just counted as one post. The template's words name it.
        different = posts[first_copies(whole.archive.tokens(posts["row"].to_numpy()))]
        found |= _telling(different, nameless, whole.seed_words, 1, _BEYOND_CHANCE)
    names: list[str] = []
    for number in parts:
        name = ", ".join(found[number][0][:_NAME_TERMS]) or "other posts"
        names.append(f"{name} ({number})" if name in names else name)
    return pl.DataFrame(
        [(number, name, *found[number]) for number, name in zip(parts, names, strict=True)],
        {"number": pl.Int64, "subtopic": pl.String, **dict.fromkeys(_LISTS, pl.List(pl.String))},
        orient="row",
    )


def _telling(
    posts: pl.DataFrame, parts: Collection[int], unlisted: Collection[str], most_share: float, least: float
) -> dict[int, list[list[str]]]:
    """Rank each part's terms whose merit is over `least`, once for each of `_LISTS`."""
    terms, of_post = Terms.of(posts, unlisted), posts["number"].to_numpy()
    # What most posts say tells nothing of one part.
    everywhere = terms.posts(of_post > 0) > most_share * max(len(posts), _FEW_POSTS)
    found = {}
    for number in parts:
        inside, outside = terms.posts(of_post == number), terms.posts(of_post != number)
        size = int(np.sum(of_post == number))
        merit = (
            np.divide(*log_odds(inside, size, outside, len(posts) - size)) if size < len(posts) else inside
        )
        merit = np.where(everywhere, 0, merit)
        ranked = np.argsort(-merit.round(9), kind="stable")[: np.sum(merit > least)]
        ranked = ranked[inside[ranked] > 1]
        found[number] = [
            [terms.shown[term] for term in terms.varied(among, _TERMS)]
            for among in (ranked, ranked[~terms.is_tagged[ranked]], ranked[terms.is_tagged[ranked]])
        ]
    return found
