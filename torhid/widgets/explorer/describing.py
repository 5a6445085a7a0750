"""The description of the result on show. Nothing of it is worked out until it is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from torhid.describe.comparison import Comparison, compare
from torhid.describe.description import Description
from torhid.describe.selection import Selection
from torhid.describe.subtopics import LEFT_OUT, Subtopics
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.export.description import figures
from torhid.export.report import records
from torhid.progress import bar
from torhid.widgets.explorer.exploration import Exploration
from torhid.widgets.explorer.forms import whole_number
from torhid.widgets.explorer.messages import for_the_page
from torhid.widgets.explorer.plan import Members
from torhid.widgets.explorer.view import query_view

if TYPE_CHECKING:
    import pandas as pd

_REMEMBERED = 10
_SAMPLED_MEMBERS = 200
#: A name passes to a subtopic that is found later only if each has this share of the other's posts.
_SAME = 2 / 3
_TERMS_A_SIDE = 10


class Describer:
    """Finds subtopics once for each set of kept posts, and gives them the user's names."""

    def __init__(self) -> None:
        self._found: deque[tuple[int | None, Subtopics[Topic]]] = deque(maxlen=_REMEMBERED)
        self._shown: tuple[str, Description] | None = None

    def subtopics(self, exploration: Exploration) -> Subtopics[Topic]:
        """Return the subtopics of the topic on show."""
        subtopics = self._unnamed(exploration.topic, exploration.plan.subtopics)
        for name, members in exploration.plan.names.items():
            for each in subtopics:
                if _is_same(members, each):
                    # The name may be one that another subtopic has now been given by its words.
                    with suppress(TorhidError):
                        subtopics = subtopics.rename({each.name: name})
                    break
        return subtopics

    def _unnamed(self, topic: Topic, count: int | None) -> Subtopics[Topic]:
        for asked, found in reversed(list(self._found)):
            if asked == count and _has_same_posts(found.topic, topic):
                return found if found.topic is topic else replace(found, topic=topic)
        with bar(None, "Finding subtopics"):
            found = topic.subtopics(count)
        self._found.append((count, found))
        return found

    def changed(self, exploration: Exploration, change: str, subtopic: str, typed: str) -> Exploration:
        """Split into as many subtopics as are `typed`, or rename, exclude or explore one."""
        plan, topic = exploration.plan, exploration.topic
        if change == "split":
            count = whole_number(typed, "The number of subtopics") if typed else None
            split = exploration.then(replace(plan, subtopics=count), topic)
            self.subtopics(split)
            return split
        subtopics = self.subtopics(exploration)
        if change == "rename":
            renamed = subtopics.rename({subtopic: typed})[" ".join(typed.split())]
            names = {name: members for name, members in plan.names.items() if name != subtopic}
            return exploration.then(replace(plan, names=names | {renamed.name: _members(renamed)}), topic)
        if change == "exclude":
            # The others stay as they are, and are not found again.
            rest = subtopics.exclude(subtopic)
            self._found.append((plan.subtopics, rest))
            return exploration.then(replace(plan, groups=dict(rest.topic.request.groups)), rest.topic)
        alone = subtopics.explore(subtopic)
        plan = replace(plan, groups=dict(alone.request.groups), names={}, subtopics=None)
        return exploration.then(plan, alone, apart=True)

    def list_view(self, exploration: Exploration) -> dict[str, Any]:
        """List the subtopics, and the user's names that none of them has."""
        plan, subtopics = exploration.plan, self.subtopics(exploration)
        used = {*subtopics.names.values(), *(name.removeprefix(LEFT_OUT) for name in plan.groups)}
        return {
            "rows": _rows(subtopics.table),
            "note": subtopics.table.attrs["note"],
            "count": plan.subtopics,
            "unused": [name for name in plan.names if name not in used],
        }

    def view(self, exploration: Exploration, terms: Sequence[str]) -> dict[str, Any]:
        """Draw the description, with these terms over time."""
        subtopics = self.subtopics(exploration)
        description = exploration.topic.describe(subtopics, self._comparison(subtopics), terms)
        tables = description.tables
        drawn = {name: svg.decode() for name, svg in figures(description).items()}
        self._shown = exploration.subject, description
        return {
            "figures": drawn,
            "notes": {name: for_the_page(table.attrs.get("note", "")) for name, table in tables.items()},
            "trends": _rows(tables["trends"]),
            "comparison": _comparison_view(description.comparison, drawn.get("comparison")),
            "query": query_view(description.query),
        }

    def _comparison(self, subtopics: Subtopics[Topic]) -> Comparison | None:
        """Return the comparison on show, if it is still one of these subtopics."""
        shown = self._shown and self._shown[1]
        if (
            shown
            and _has_same_posts(shown.topic, subtopics.topic)
            and shown.subtopics.names == subtopics.names
        ):
            return shown.comparison
        return None

    def compare(self, exploration: Exploration, sides: Sequence[Mapping[str, str]]) -> dict[str, Any] | None:
        """Compare two sides. Each is a `subtopic`, or the whole topic, from `since` up to `until`."""
        from torhid.plots.description import fitted_svg, plot_comparison

        subtopics = self.subtopics(exploration)
        a, b = (
            (subtopics[side["subtopic"]] if side["subtopic"] else Selection.of(exploration.topic)).between(
                side["since"].strip() or None, side["until"].strip() or None
            )
            for side in sides
        )
        if np.array_equal(a.rows, b.rows) and len(a):
            raise TorhidError("Both sides have the same posts. Choose two subtopics, or two periods.")
        comparison = compare(a, b)
        figure = (
            fitted_svg(partial(plot_comparison, comparison.table)).decode() if len(comparison.table) else None
        )
        terms = self._shown[1].terms if self._shown else ()
        self._shown = exploration.subject, Description(subtopics, comparison, terms)
        return _comparison_view(comparison, figure)

    def to_save(self, exploration: Exploration) -> Description | bool:
        """Return the description for a download, or False if the user has not asked for one."""
        shown = self._shown[1] if self._shown and self._shown[0] == exploration.subject else None
        if shown is None and not exploration.plan.names:
            return False
        subtopics = self.subtopics(exploration)
        return exploration.topic.describe(
            subtopics, self._comparison(subtopics), shown.terms if shown else ()
        )


def _has_same_posts(one: Any, other: Topic) -> bool:
    return one.archive is other.archive and np.array_equal(one.kept, other.kept)


def _members(subtopic: Selection) -> Members:
    hashes = np.sort(subtopic.archive.hashes[subtopic.rows])
    return Members(len(subtopic), hashes[:_SAMPLED_MEMBERS].tolist())


def _is_same(members: Members, subtopic: Selection) -> bool:
    share = np.isin(np.array(members.sample, np.uint64), subtopic.archive.hashes[subtopic.rows]).mean()
    return bool(share >= _SAME and share * members.posts >= _SAME * len(subtopic))


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    times = table.select_dtypes(["datetime", "datetimetz"])
    written = {
        str(name): times[name].dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00") for name in times
    }
    return records(table.assign(**written))


def _comparison_view(comparison: Comparison | None, figure: str | None) -> dict[str, Any] | None:
    if comparison is None:
        return None
    table = comparison.table
    sure = table[table["significant"]].groupby("side", sort=False).head(_TERMS_A_SIDE)
    return {
        "sides": records(comparison.overlap),
        "note": table.attrs["note"],
        "figure": figure,
        "terms": records(sure[["term", "side", "share_a", "share_b", "examples"]]),
    }
