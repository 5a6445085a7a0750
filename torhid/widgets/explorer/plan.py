"""What a user has asked for and decided, apart from the posts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from torhid import methods
from torhid.archive import Archive
from torhid.expansion import Topic, expand
from torhid.methods.contract import GroupDecision, Request
from torhid.methods.settings import Settings
from torhid.progress import bar
from torhid.query import Or, parse
from torhid.topic.model import request_record
from torhid.topic.request import checked_request

DIRECTIONS = ("accept", "reject", "exclude")


class Members(NamedTuple):
    """The subtopic that a name was given to: its number of `posts`, and the hashes of a `sample` of them."""

    posts: int
    sample: list[int]


@dataclass(frozen=True)
class Plan:
    """Everything that `expand` is asked, but the posts.

    `terms` maps queries to `DIRECTIONS`. `labels` has those outside the time window too, which do not count.
    """

    seed: list[str]
    method: str = "auto"
    settings: dict[str, Any] = field(default_factory=dict)
    random_state: int = 0
    terms: dict[str, str] = field(default_factory=dict)
    labels: dict[str, bool] = field(default_factory=dict)
    groups: dict[str, GroupDecision] = field(default_factory=dict)
    cutoff: float = 0.5
    #: How many subtopics to find, and the user's names for them. Neither bears on which posts are kept.
    subtopics: int | None = None
    names: dict[str, Members] = field(default_factory=dict)

    @classmethod
    def of(cls, topic: Topic) -> Plan:
        """Return the plan that made a topic."""
        asked = request_record(topic.request)
        terms = {term: direction for direction in DIRECTIONS for term in asked[direction]}
        run = topic.method, asdict(topic.settings), asked["random_state"]
        return cls(asked["seed"], *run, terms, asked["labels"], dict(topic.request.groups), topic.cutoff)

    @property
    def has_decisions(self) -> bool:
        return bool(self.terms or self.labels or self.groups or self.names or self.cutoff != Plan.cutoff)

    def checked_settings(self) -> Settings:
        """Return the method's settings, or say which is wrong."""
        settings: Settings = methods.get(self.method).settings.of(self.settings)
        return settings

    def request(self, posts: Any) -> Request:
        """Return the seed and the decisions that bear on these posts, checked."""
        accept, reject, exclude = (
            [term for term in self.terms if self.terms[term] == direction] for direction in DIRECTIONS
        )
        present = posts.rows_of(self.labels) if self.labels and isinstance(posts, Archive) else {}
        labels = {post: label for post, label in self.labels.items() if post in present}
        request = checked_request(self.seed, exclude, accept, reject, labels, self.random_state)
        return replace(request, groups=self.groups)

    def run(self, posts: Any, start: Topic | None = None) -> Topic:
        """Fit the method, reusing what it can of the topic `start`."""
        request, settings = self.request(posts), self.checked_settings()
        doing = "Finding the topic" if isinstance(posts, Archive) else "Collecting"
        with bar(None, f"{doing} with {self.method}"):
            if start is None or (start.archive, start.method, start.settings) != (
                posts,
                self.method,
                settings,
            ):
                asked = self.settings | request_record(request)
                return expand(posts=posts, method=self.method, cutoff=self.cutoff, **asked)
            if request != start.request:
                return start.refit(request).with_cutoff(self.cutoff)
            return start if start.cutoff == self.cutoff else start.with_cutoff(self.cutoff)

    def deciding(self, terms: Mapping[str, str | None], labels: Mapping[str, bool | None]) -> Plan:
        """Add decisions on terms and posts. None takes one back."""
        typed = {query: direction for text, direction in terms.items() for query in queries(text)}
        return replace(self, terms=_updated(self.terms, typed), labels=_updated(self.labels, labels))

    def after(self, earlier: Plan) -> Plan:
        """Add the decisions of an earlier plan to what the form now asks."""
        settings = self.settings
        if self.method == earlier.method:
            # The form has no boxes for a method's constants, which a study may have set.
            offered = {each.name for each in self.checked_settings().offered()}
            settings = {
                name: each for name, each in earlier.settings.items() if name not in offered
            } | settings
        terms = earlier.terms | self.terms
        return replace(
            earlier, method=self.method, settings=settings, random_state=self.random_state, terms=terms
        )


def _updated(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in old.items() if key not in changes}
    return kept | {key: value for key, value in changes.items() if value is not None}


def queries(typed: str) -> list[str]:
    """Read a box in which commas part several queries.

    >>> queries('#Flood, "Bow River" OR #abflood,')
    ['#flood', '"bow river"', '#abflood']
    """
    query = parse([each for each in re.findall(r'(?:[^,"]|"[^"]*"?)+', typed) if each.strip()])
    return [str(each) for each in Or.members(query)]
