"""The widgets in which people label items and settle their disagreements."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import Task
from torhid.labels.items import Item, items_for
from torhid.labels.log import MAX_NOTE, Log
from torhid.labels.task import annotator_name


class _Desk(anywidget.AnyWidget):
    """Shows one item at a time, and writes each answer to a log.

    The page changes only when `screen` does, and `screen` only after the write. Each request names the turn
    that it answers, so one that was held up cannot land on a later item.
    """

    _esm = Path(__file__).with_suffix(".js")
    _css = Path(__file__).with_suffix(".css")
    setup = traitlets.Dict().tag(sync=True)
    screen = traitlets.Dict().tag(sync=True)

    def __init__(self, log: Log, items: list[Item], by: str, **setup: Any) -> None:
        task, decisions = log.task, log.decisions
        self._log, self._by = log, by
        done = sorted(
            (item for item in items if item.id in decisions), key=lambda item: decisions[item.id].at
        )
        self._items = done + [item for item in items if item.id not in decisions]
        #: The places of the answers that undo can take back, the latest last.
        self._answered = list(range(len(done)))
        self._place = len(done)
        shared = {"task": task.name, "about": task.about, "by": by, "max_note": MAX_NOTE}
        super().__init__(setup=asdict(task.scheme) | shared | setup, screen=self._screen(0))
        self.on_msg(self._receive)

    def _receive(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        turn = self.screen["turn"]
        try:
            if request["turn"] != turn:
                raise TorhidError("the item changed in another window first.")
            outcome = {"status": self._carry_out(request)}
        except (TorhidError, OSError) as error:
            outcome = {"error": f"Not saved: {error}"}
        self.screen = self._screen(turn + 1) | outcome

    def _carry_out(self, request: dict[str, Any]) -> str:
        action, note, status = request["action"], request["note"], ""
        self._log.refresh()
        if action == "undo":
            if not self._answered:
                return "There is nothing to undo."
            self._log.undo(self._items[self._answered[-1]].id, self._by)
            self._place = self._answered.pop()
            return "Took back your last answer."
        # What the annotator saw, which another tab may have changed since.
        shown = self.screen
        if action == "label" and "item" in shown:
            status = self._save(request["label"], note)
        elif "label" in shown and shown["note"] != note:
            status = self._save(shown["label"], note)
        # New answers lead on to the first open item. Looking back through old ones goes a step at a time.
        step = {"back": -1, "note": 0, "forward": 1} | ({"label": 1} if "label" in shown else {})
        wanted = max(self._place + step.get(action, len(self._items)), 0)
        self._place = min(wanted, self._first_open()) if wanted > self._place else wanted
        return status

    def _save(self, label: str, note: str) -> str:
        self._log.record(self._items[self._place].id, label, note, self._by)
        self._answered.append(self._place)
        return f"Saved item {self._place + 1:,} as {label}{', with a note' if note else ''}."

    def _first_open(self) -> int:
        decisions = self._log.decisions
        return next((n for n, item in enumerate(self._items) if item.id not in decisions), len(self._items))

    def _screen(self, turn: int) -> dict[str, Any]:
        decisions = self._log.decisions
        done = sum(item.id in decisions for item in self._items)
        screen: dict[str, Any] = {"turn": turn, "place": self._place, "done": done, "total": len(self._items)}
        if self._place < len(self._items):
            item = self._items[self._place]
            screen["item"] = asdict(item)
            if decision := decisions.get(item.id):
                screen |= {"label": decision.label, "note": decision.note}
        return screen

    def __repr__(self) -> str:
        # The default would copy a post into every saved notebook.
        done, total = self.screen["done"], self.screen["total"]
        return f"{type(self).__name__} of {self._log.task.name} for {self._by}: {done:,} of {total:,} done."


class Labeller(_Desk):
    """Label a task's posts or terms by keyboard or mouse, blind and in an order of one's own.

    Each answer is on disk before the next item shows. Made again, the widget resumes where the work stopped.

    Parameters
    ----------
    task : Task
    archive : Archive
        The task's posts or, for terms, the posts from which examples are shown.
    annotator : str
        A name or initials.
    """

    def __init__(self, task: Task, archive: Archive, annotator: str) -> None:
        log = task.log(annotator)
        items = items_for(task, archive, log.annotator)
        super().__init__(log, items, log.annotator, finished=f"Every {task.scheme.unit} is labelled.")


class Settler(_Desk):
    """Go through the items on which annotators disagree, with their answers and notes on show.

    The outcome is stored apart, so their own answers, and the agreement between them, stay as they were.

    Parameters
    ----------
    task, archive
        As for `Labeller`.
    by : str
        Who is deciding, such as ``"ana and ben"``.
    """

    def __init__(self, task: Task, archive: Archive, by: str) -> None:
        self._votes = task.disagreements()
        log = task.settlements()
        items = [item for item in items_for(task, archive, log.annotator) if item.id in self._votes]
        finished = "Every disagreement is settled." if items else "There are no disagreements to settle."
        super().__init__(log, items, annotator_name(by), finished=finished, settling=True)

    def _screen(self, turn: int) -> dict[str, Any]:
        screen = super()._screen(turn)
        votes = self._votes[screen["item"]["id"]].values() if "item" in screen else ()
        return screen | {"votes": [asdict(vote) for vote in votes]}
