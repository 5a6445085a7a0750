"""A topic and the decisions that shape it, kept in ``study.json`` as they are made."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.expansion import Topic, expand
from torhid.methods.contract import GroupDecision, Request
from torhid.query import Or, parse
from torhid.rerunning import has_same_posts, rerun
from torhid.topic import study
from torhid.topic.groups import Group
from torhid.topic.model import describe
from torhid.topic.request import checked_request, with_decision

DIRECTIONS = ("accept", "reject", "exclude")
UNDO_STEPS = 10


@dataclass(frozen=True)
class Plan:
    """Everything that `expand` is asked, but the posts. `terms` maps queries to `DIRECTIONS`."""

    seed: list[str]
    method: str = "auto"
    settings: dict[str, Any] = field(default_factory=dict)
    random_state: int = 0
    terms: dict[str, str] = field(default_factory=dict)
    labels: dict[str, bool] = field(default_factory=dict)
    groups: dict[str, GroupDecision] = field(default_factory=dict)
    cutoff: float = 0.5

    @classmethod
    def of(cls, topic: Topic) -> Plan:
        """Return the plan that made a topic."""
        asked = describe(topic.request)
        terms = {term: direction for direction in DIRECTIONS for term in asked[direction]}
        run = topic.method, asdict(topic.settings), asked["random_state"]
        return cls(asked["seed"], *run, terms, asked["labels"], dict(topic.request.groups), topic.cutoff)

    def request(self) -> Request:
        """Return the seed and the decisions, checked."""
        accept, reject, exclude = (
            [term for term in self.terms if self.terms[term] == direction] for direction in DIRECTIONS
        )
        request = checked_request(self.seed, exclude, accept, reject, self.labels, self.random_state)
        return replace(request, groups=self.groups)

    def run(self, posts: Any) -> Topic:
        """Fit the method."""
        asked = self.settings | describe(self.request())
        return expand(posts=posts, method=self.method, cutoff=self.cutoff, **asked)

    def deciding(self, terms: Mapping[str, str | None], labels: Mapping[str, bool | None]) -> Plan:
        """Add decisions on terms and posts. None takes one back."""
        typed = {query: direction for text, direction in terms.items() for query in queries(text)}
        return replace(self, terms=_updated(self.terms, typed), labels=_updated(self.labels, labels))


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


def key_of(group: Group) -> str:
    """Name a group for the page. A later table may give the same name to other posts."""
    return xxh3_64_hexdigest(group.name.encode() + group.wordings.tobytes())


def folder_name(seed: list[str]) -> str:
    """Name a folder after a seed.

    >>> folder_name(["#yycflood", '"bow river"'])
    'yycflood-bow-river'
    """
    return re.sub(r"\W+", "-", " ".join(seed)).strip("-")[:40] or "topic"


class Exploration:
    """One seed on one archive. From the first decision on, its study has a folder of its own in `home`."""

    def __init__(self, plan: Plan, topic: Topic, home: Path) -> None:
        self.plan, self.topic, self.home = plan, topic, home
        #: The topic before the last change.
        self.previous: Topic | None = None
        self.history: deque[tuple[Plan, Topic]] = deque(maxlen=UNDO_STEPS)
        self.file: Path | None = None
        self._written = b""

    @classmethod
    def resume(cls, path: Path, home: Path, posts: Archive | None = None) -> Exploration:
        """Run a saved study again. `posts` stand in for its files if they are the same posts."""
        same = posts is not None and posts.digest() == study.load(path)["input"]["digest"]
        topic = rerun(path, posts if same else None)
        resumed = cls(Plan.of(topic), topic, home)
        file = (path / study.STUDY_FILE if path.is_dir() else path).resolve()
        # A study that today's method does not repeat stays as the record of what it gave.
        repeated = has_same_posts(path, topic) and not topic.is_restored
        if repeated and _is_lone_study(file) and file.parent.parent == home.resolve():
            resumed.file, resumed._written = home / file.parent.name / file.name, file.read_bytes()
        return resumed

    def inherited(self, plan: Plan, archive: Archive) -> Plan:
        """Add the decisions so far to a new plan, with the labels of the posts that `archive` has too."""
        old = self.topic.archive
        then, now = old.rows_of(self.plan.labels), archive.rows_of(self.plan.labels)
        # Another file may use the same id for another post.
        same = {post for post, row in now.items() if archive.hashes[row] == old.hashes[then[post]]}
        labels = {post: label for post, label in self.plan.labels.items() if post in same}
        if plan.method == self.plan.method:
            # The form has no boxes for a method's constants, which a study may have set.
            offered = {each.name for each in self.topic.settings.offered()}
            constants = {name: each for name, each in self.plan.settings.items() if name not in offered}
            plan = replace(plan, settings=constants | plan.settings)
        terms = self.plan.terms | plan.terms
        return replace(plan, terms=terms, labels=labels, groups=self.plan.groups, cutoff=self.plan.cutoff)

    def group(self, key: str) -> Group:
        """Find a group that the page has shown. It may be a few changes behind."""
        earlier = [
            topic for topic in (self.previous, *(each for _, each in self.history)) if topic is not None
        ]
        groups = (group for topic in (self.topic, *earlier) for group in topic.grouping)
        if (found := next((group for group in groups if key_of(group) == key), None)) is None:
            raise TorhidError("That group is no longer listed. Choose one of those on show.")
        return found

    def deciding(self, groups: Mapping[str, bool | None]) -> Plan:
        """Return the plan with these decisions on groups, by their keys. None takes one back."""
        decisions = self.plan.groups
        for key, kept in groups.items():
            group = self.group(key)
            decisions = with_decision(decisions, group.name, group.wordings, kept)
        return replace(self.plan, groups=decisions)

    def change(self, plan: Plan) -> None:
        """Follow a new plan. The method is fitted again unless only the cut-off moved."""
        if plan == self.plan:
            return
        if replace(plan, cutoff=self.plan.cutoff) == self.plan:
            topic = self.topic.with_cutoff(plan.cutoff)
        elif (
            plan.method == self.topic.method and self.topic.settings.of(plan.settings) == self.topic.settings
        ):
            topic = self.topic.refit(plan.request()).with_cutoff(plan.cutoff)
        else:
            topic = plan.run(self.topic.archive)
        self.history.append((self.plan, self.topic))
        self._adopt(plan, topic)

    def undo(self) -> None:
        """Take back the last change."""
        if self.history:
            self._adopt(*self.history.pop())

    def _adopt(self, plan: Plan, topic: Topic) -> None:
        self.previous, self.plan, self.topic = self.topic, plan, topic
        self.save()

    def save(self) -> None:
        """Write the study, if there is a decision to keep."""
        plan = self.plan
        if not (self.file or plan.terms or plan.labels or plan.groups or plan.cutoff != Plan.cutoff):
            return
        try:
            # If another tab or a command has written there since, both keep their work.
            if not (self.file and _is_lone_study(self.file) and self.file.read_bytes() == self._written):
                self.file = self._new_folder() / study.STUDY_FILE
            study.save_study(self.topic, self.file.parent)
            self._written = self.file.read_bytes()
        except OSError as error:
            self.file = None
            raise TorhidError(
                f"Your decisions could not be saved in {self.home} ({error.strerror}). Download keeps them."
            ) from None

    def _new_folder(self) -> Path:
        self.home.mkdir(parents=True, exist_ok=True)
        name = folder_name(self.plan.seed)
        for number in itertools.count(1):
            folder = self.home / (f"{name}-{number}" if number > 1 else name)
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            break
        return folder


def _is_lone_study(file: Path) -> bool:
    """Whether a study can be rewritten: beside saved results, it must go on describing them."""
    return file.is_file() and not (file.parent / "posts.parquet").exists()


def saved_studies(home: Path, limit: int = 12) -> list[dict[str, str]]:
    """List the latest explorations in a folder, each with a `name` to show and its `path`."""
    files = sorted(home.glob(f"*/{study.STUDY_FILE}"), key=lambda file: -file.stat().st_mtime)
    return [{"name": file.parent.name, "path": str(file)} for file in files[:limit]]
