"""A result and the steps that led to it. Everything on show is drawn from one `Exploration`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.progress import bar
from torhid.rerunning import rerun
from torhid.topic.groups import Group
from torhid.topic.request import with_decision
from torhid.widgets.explorer.choices import Choice
from torhid.widgets.explorer.plan import Plan
from torhid.widgets.explorer.saved import StudyFolder, hashes_of, saved_plan

UNDO_STEPS = 100
#: Undo is instant for this many steps. Further back, the method is fitted again.
_TOPICS_KEPT = 10


@dataclass(frozen=True)
class Step:
    """What was asked of the `posts` that `choice` names, where that is saved, and its `topic` if at hand."""

    plan: Plan
    choice: Choice
    posts: Archive
    folder: StudyFolder
    topic: Topic | None = None


@dataclass(frozen=True)
class Exploration:
    """One seed on one set of posts, the `whole` of which a time window may narrow. It never changes.

    So a change that fails or is stopped leaves nothing behind. `previous` was on show before `topic`.
    """

    whole: Archive
    steps: tuple[Step, ...]
    topic: Topic
    previous: Topic

    @classmethod
    def start(cls, plan: Plan, choice: Choice, whole: Archive, home: Path) -> Exploration:
        """Explore afresh."""
        topic = plan.run(choice.within(whole))
        return cls(whole, (Step(plan, choice, topic.archive, StudyFolder(home), topic),), topic, topic)

    @classmethod
    def resume(cls, study: Path, choice: Choice, whole: Archive, home: Path) -> Exploration:
        """Run a saved study again, whether or not that gives the same posts."""
        with bar(None, "Running the saved exploration again"):
            topic = rerun(study, whole, allow_changes=True)
        step = Step(saved_plan(study, topic, whole), choice, topic.archive, StudyFolder(home))
        return cls(whole, (), topic, topic)._at([step])

    @property
    def plan(self) -> Plan:
        return self.steps[-1].plan

    @property
    def choice(self) -> Choice:
        return self.steps[-1].choice

    @property
    def folder(self) -> StudyFolder:
        return self.steps[-1].folder

    @property
    def subject(self) -> str:
        """Names the seed and the posts, for which alone a decision holds."""
        return xxh3_64_hexdigest(repr([sorted(self.plan.seed), self.whole.digest()]).encode())

    def asking(self, plan: Plan, choice: Choice, whole: Archive) -> Exploration:
        """Do as the form asks. Decisions stay unless the seed changes, and other posts start a new study."""
        if set(plan.seed) != set(self.plan.seed):
            return self.start(plan, choice, whole, self.folder.home)
        plan = plan.after(self.plan)
        if whole.digest() != self.whole.digest():
            # Another file may use the same id for another post.
            same = hashes_of(self.whole, plan.labels).items() & hashes_of(whole, plan.labels).items()
            labels = {post: plan.labels[post] for post, _ in sorted(same)}
            return self.start(replace(plan, labels=labels), choice, whole, self.folder.home)
        posts = self.topic.archive if choice == self.choice else choice.within(whole)
        asked = self._at([*self.steps, Step(plan, choice, posts, self.folder)])
        return self if asked.topic is self.topic else asked

    def deciding(self, decisions: Sequence[Mapping[str, Any]]) -> Exploration:
        """Take decisions in their order, each as a step that `undo` takes back, and fit only once.

        Each has `terms`, `labels` or `groups`, in which None takes one back, or a `cutoff`, or is an `undo`.
        """
        steps = list(self.steps)
        for decision in decisions:
            if decision.get("undo"):
                steps = steps[:-1] or steps
                continue
            plan = steps[-1].plan.deciding(decision.get("terms", {}), decision.get("labels", {}))
            groups = plan.groups
            for key, kept in decision.get("groups", {}).items():
                group = self.group(key)
                with_seed = group.name in groups and groups[group.name].with_seed
                groups = with_decision(groups, group.name, group.wordings, kept, with_seed)
            plan = replace(plan, groups=groups, cutoff=decision.get("cutoff", plan.cutoff))
            steps.append(replace(steps[-1], plan=plan, topic=None))
        return self._at(steps)

    def then(self, plan: Plan, topic: Topic, apart: bool = False) -> Exploration:
        """Add a step whose topic is at hand. One that is `apart` is saved as an exploration of its own."""
        folder = StudyFolder(self.folder.home) if apart else self.folder
        return self._at([*self.steps, replace(self.steps[-1], plan=plan, folder=folder, topic=topic)])

    def _at(self, steps: Sequence[Step]) -> Exploration:
        *earlier, last = steps[-UNDO_STEPS - 1 :]
        topic = last.topic if last.topic is not None else last.plan.run(last.posts, self.topic)
        far = [replace(step, topic=None) for step in earlier[:-_TOPICS_KEPT]]
        steps = (*far, *earlier[-_TOPICS_KEPT:], replace(last, topic=topic))
        return replace(self, steps=steps, topic=topic, previous=self.topic)

    def group(self, key: str) -> Group:
        """Find a group that the page has shown. It may be a few changes behind."""
        topics = self.topic, self.previous, *(step.topic for step in reversed(self.steps))
        groups = (group for topic in topics if topic is not None for group in topic.grouping)
        if (found := next((group for group in groups if key_of(group) == key), None)) is None:
            raise TorhidError("That group is no longer listed. Choose one of those on show.")
        return found

    def save(self) -> None:
        """Write the study, and what it has no place for."""
        self.folder.save(self.topic, self.plan, self.whole)


def key_of(group: Group) -> str:
    """Name a group for the page. A later table may give the same name to other posts."""
    return xxh3_64_hexdigest(group.name.encode() + group.wordings.tobytes())
