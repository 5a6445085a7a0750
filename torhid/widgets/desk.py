"""One person's sitting at a task: the item on show, and what each key does to it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from torhid.errors import TorhidError
from torhid.labels.items import Item
from torhid.labels.log import Decision, Log


class Desk:
    """Shows one item at a time, and writes each answer to a log.

    `screen` changes only after the write. Each request names the turn that it answers, so one that was held
    up cannot land on a later item. `votes` are other people's answers, which only settling shows.
    """

    def __init__(
        self, log: Log, items: list[Item], by: str, votes: Mapping[str, Mapping[str, Decision]]
    ) -> None:
        decisions = log.decisions
        self._log, self.by, self._votes = log, by, votes
        done = sorted(
            (item for item in items if item.id in decisions), key=lambda item: decisions[item.id].at
        )
        self._items = done + [item for item in items if item.id not in decisions]
        #: The places of the answers that undo can take back, the latest last.
        self._answered = list(range(len(done)))
        self._place = len(done)
        self.screen = self._screen(0)

    def receive(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Carry out a request, and return the new `screen`."""
        turn = self.screen["turn"]
        try:
            if request["turn"] != turn:
                raise TorhidError("another item was on show by then.")
            outcome = {"status": self._carry_out(request)}
        except (TorhidError, OSError) as error:
            outcome = {"error": f"Not saved: {error}"}
        self.screen = self._screen(turn + 1) | outcome
        return self.screen

    def jot(self, item: str, note: str) -> None:
        """Keep a note on an item that has no answer yet."""
        self._log.refresh()
        if item not in self._log.decisions:
            self._log.record(item, "", note, self.by)

    def _carry_out(self, request: Mapping[str, Any]) -> str:
        action, note, status = request["action"], request["note"], ""
        self._log.refresh()
        if action == "undo":
            if not self._answered:
                return "There is nothing to undo."
            self._log.undo(self._items[self._answered[-1]].id, self.by)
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
        self._log.record(self._items[self._place].id, label, note, self.by)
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
            screen["votes"] = list(map(asdict, self._votes.get(item.id, {}).values()))
            if said := self._log.said.get(item.id):
                screen |= {"note": said.note} | ({"label": said.label} if said.label else {})
        return screen
