"""The widgets in which people label items and settle their disagreements."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import Task
from torhid.labels.items import items_for
from torhid.labels.log import MAX_NOTE
from torhid.labels.task import annotator_name
from torhid.widgets.desk import Desk


class _Desks(anywidget.AnyWidget):
    """Gives each browser tab a `Desk` of its own, under the name of the person at that tab.

    Tabs on one notebook share its kernel, its variables and its widgets, so a name that only the kernel knew
    would pass from one person to the other.
    """

    _esm = Path(__file__).with_suffix(".js")
    _css = Path(__file__).with_suffix(".css")
    setup = traitlets.Dict().tag(sync=True)

    def __init__(self, task: Task, archive: Archive, name: str | None, **setup: Any) -> None:
        self._task, self._archive = task, archive
        self._desks: dict[str, Desk] = {}
        #: A name given in code is for the first tab that shows the widget: the one that ran the code.
        self._given = name or None
        self._first = None if self._given is None else self._desk(annotator_name(self._given))
        if task.scheme.unit == "post" and self._first is None:
            task.rows(archive)
        shared = {"task": task.name, "about": task.about, "max_note": MAX_NOTE}
        super().__init__(setup=asdict(task.scheme) | shared | setup)
        self.on_msg(self._receive)

    def _desk(self, name: str) -> Desk:
        raise NotImplementedError

    def _receive(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        tab, action = request["tab"], request["action"]
        if action == "jot":
            # If this fails, the note is still in its box, and is saved with the answer.
            with suppress(TorhidError, OSError):
                self._desks[tab].jot(request["item"], request["note"])
        elif action == "sit":
            self.send({"tab": tab} | self._seat(tab, request["name"], request["chosen"]))
        else:
            self.send({"tab": tab, "screen": self._desks[tab].receive(request)})

    def _seat(self, tab: str, name: str | None, chosen: bool) -> dict[str, Any]:
        """Seat a tab under the name that it has `chosen` or remembers. In any doubt, ask who it is."""
        given, self._given = self._given, None
        try:
            if name and given and not chosen and annotator_name(name) != annotator_name(given):
                return {"names": [name, given]}
            if not (name or given or chosen):
                return {"names": self._names()}
            name = name or given or ""
            self._task.reload()
            self._desks[tab] = self._desk(annotator_name(name))
        except (TorhidError, OSError) as error:
            return {"names": self._names(), "error": str(error)}
        return {"name": name, "screen": self._desks[tab].screen}

    def _names(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        if self._first is None:
            return f"{type(self).__name__} of {self._task.name}."
        done, total = self._first.screen["done"], self._first.screen["total"]
        return f"{type(self).__name__} of {self._task.name} for {self._first.by}: {done:,} of {total:,} done."


class Labeller(_Desks):
    """Label a task's posts or terms by keyboard or mouse, blind and in an order of one's own.

    Each answer is on disk before the next item shows. Made again, the widget resumes where the work stopped.

    Parameters
    ----------
    task : Task
    archive : Archive
        The task's posts or, for terms, the posts from which examples are shown.
    annotator : str, optional
        A name or initials. Without one, and in any other browser tab, the widget asks who is labelling.
    """

    def __init__(self, task: Task, archive: Archive, annotator: str | None = None) -> None:
        words = {"ask": "Who is labelling?", "doing": "Labelling as"}
        super().__init__(task, archive, annotator, finished=f"Every {task.scheme.unit} is labelled.", **words)

    def _desk(self, name: str) -> Desk:
        return Desk(self._task.log(name), items_for(self._task, self._archive, name), name, {})

    def _names(self) -> list[str]:
        return self._task.annotators


class Settler(_Desks):
    """Go through the items on which annotators disagree, with their answers and notes on show.

    The outcome is stored apart, so their own answers, and the agreement between them, stay as they were.

    Parameters
    ----------
    task, archive
        As for `Labeller`.
    by : str, optional
        Who is deciding, such as ``"ana and ben"``. Without it, the widget asks.
    """

    def __init__(self, task: Task, archive: Archive, by: str | None = None) -> None:
        words = {"ask": "Who is settling? You will see everyone’s answers.", "doing": "Settling as"}
        super().__init__(task, archive, by, finished="No disagreement is left to settle.", **words)

    def _desk(self, name: str) -> Desk:
        log = self._task.settlements()
        items, votes = items_for(self._task, self._archive, log.annotator), self._task.disagreements()
        return Desk(log, [item for item in items if item.id in votes], name, votes)
