"""One annotator's append-only file: a header, the sample, then a line for each decision."""

import codecs
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from torhid.errors import TorhidError
from torhid.labels.scheme import UNSURE, Scheme
from torhid.labels.task_file import FORMAT_VERSION, TaskFile, check_version

MAX_NOTE = 5_000
#: Written after a line that a crash cut short. Any other unreadable line is damage, and is reported.
_AFTER_TEAR = {"torn_line_above": True}

Record = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    """An answer, with who gave it and when (UTC). The `label` of a note alone is empty."""

    id: str
    label: str
    note: str
    by: str
    at: str


class Log:
    """An annotator's decisions on a task. Get one from `Task.log`. Several processes may share its file."""

    def __init__(self, task: TaskFile, annotator: str) -> None:
        self.task, self.annotator = task, annotator
        self.path = task.folder / f"{annotator}.jsonl"
        self._forget()
        self.refresh()

    def _forget(self) -> None:
        self._history: dict[str, list[Decision]] = {}
        self._notes: dict[str, Decision] = {}
        self._sample: set[str] = set()
        self._has_header = False
        self._read = b""

    @property
    def decisions(self) -> dict[str, Decision]:
        """The standing decision on each item, as of the last read or write."""
        return {item: history[-1] for item, history in self._history.items() if history}

    @property
    def said(self) -> dict[str, Decision]:
        """The `decisions`, and the notes on items that have no label yet."""
        return {item: each for item, each in self._notes.items() if each.note} | self.decisions

    def refresh(self) -> bytes:
        """Take in what was written since the last read, and return any torn end of the file."""
        content = self.path.read_bytes().removeprefix(codecs.BOM_UTF8) if self.path.exists() else b""
        if not content.startswith(self._read):
            self._forget()
        done, torn_at = len(self._read), None
        try:
            for start, end in _lines(content, done):
                try:
                    record = orjson.loads(content[start:end])
                except orjson.JSONDecodeError:
                    torn_at = start if torn_at is None else torn_at
                    continue
                if torn_at is not None and record != _AFTER_TEAR:
                    raise self._damaged(content, torn_at)
                try:
                    self._take(record)
                except (KeyError, TypeError, AttributeError):
                    raise self._damaged(content, start) from None
                done, torn_at = end, None
        finally:
            self._read = content[:done]
        return content[done:].strip()

    def _damaged(self, content: bytes, position: int) -> TorhidError:
        line = content.count(b"\n", 0, position) + 1
        return TorhidError(
            f"Line {line} of {self.path} is damaged. Mend or delete that line; the rest is safe."
        )

    def _take(self, record: Record) -> None:
        if record == _AFTER_TEAR:
            return
        if not self._has_header or "format_version" in record:
            self._check_header(record)
            self._has_header = True
        elif "sample" in record:
            for item, text_hash in record["sample"].items():
                self._check_item(item, text_hash)
            self._sample.update(record["sample"])
        elif record.get("undo"):
            del self._history[record["id"]][-1:]
        else:
            self._check_item(record["id"], record["hash"])
            self._check_answer(record["label"], record.get("note", ""))
            decision = Decision(
                record["id"], record["label"], record.get("note", ""), record["by"], record["at"]
            )
            if decision.label:
                self._history.setdefault(decision.id, []).append(decision)
            else:
                self._notes[decision.id] = decision

    def _check_header(self, header: Record) -> None:
        check_version(header, self.path)
        if header["annotator"] != self.annotator:
            raise TorhidError(
                f"{self.path} holds the labels of {header['annotator']!r}. Give it that name, "
                "or move it out of the folder if it is a copy."
            )
        changed = Scheme.restore(header["scheme"]).differences(self.task.scheme)
        changed += [part for part in ("about", "audit") if header[part] != self.task.definition[part]]
        if changed:
            raise TorhidError(
                f"{self.path} was labelled under another scheme or task ({', '.join(changed)} changed), "
                "so its labels are refused. Restore task.json, or move the file out of the folder."
            )

    def _check_item(self, item: str, text_hash: str) -> None:
        if item not in self.task.sample:
            self.task.reload()
        if self.task.sample.get(item) != text_hash:
            raise TorhidError(
                f"{self.path} has {item!r}, which is not in this task's sample with that text, so its labels "
                "are refused. Put it beside the task.json that it was made with."
            )

    def _check_answer(self, label: str, note: str) -> None:
        if label not in (*self.task.scheme.names, UNSURE, ""):
            known = ", ".join(self.task.scheme.names)
            raise TorhidError(f"{label!r} is not a label of {self.path}, which takes {known} or {UNSURE}.")
        if len(note) > MAX_NOTE:
            raise TorhidError(f"A note has {len(note):,} characters; the limit is {MAX_NOTE:,}.")

    def record(self, item: str, label: str, note: str = "", by: str | None = None) -> None:
        """Put a decision on disk. It replaces any earlier one. An open item's note has the label ""."""
        self.record_all([(item, label, note)], by)

    def record_all(self, answers: Iterable[tuple[str, str, str]], by: str | None = None) -> None:
        """Put rows of id, label and note on disk: all of them or, if one is wrong, none."""
        records = []
        for item, label, note in answers:
            if item not in self.task.sample:
                raise TorhidError(f"{item!r} is not in the sample of the task {self.task.name}.")
            self._check_answer(label, note)
            records.append({"id": item, "hash": self.task.sample[item], "label": label, "note": note})
        if records:
            self._append(records, by)

    def undo(self, item: str, by: str | None = None) -> None:
        """Take back the last decision on an item. The one before it, if any, stands again."""
        if self._history.get(item):
            self._append([{"id": item, "undo": True}], by)

    def _append(self, records: list[Record], by: str | None) -> None:
        stamp = {"by": by or self.annotator, "at": datetime.now(UTC).isoformat(timespec="milliseconds")}
        with self.task.lock():
            lines: list[Record] = [_AFTER_TEAR] if self.refresh() else []
            if not self._has_header:
                told = {part: self.task.definition[part] for part in ("about", "scheme", "audit")}
                lines.append({"format_version": FORMAT_VERSION, "annotator": self.annotator, **told})
            if drawn := {item: each for item, each in self.task.sample.items() if item not in self._sample}:
                lines.append({"sample": drawn})
            lines += [record | stamp for record in records]
            with self.path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                unfinished = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * unfinished + b"".join(orjson.dumps(line) + b"\n" for line in lines))
                file.flush()
                os.fsync(file.fileno())
            self.refresh()


def _lines(content: bytes, start: int) -> Iterator[tuple[int, int]]:
    for line in content[start:].splitlines(keepends=True):
        if line.strip():
            yield start, start + len(line)
        start += len(line)
