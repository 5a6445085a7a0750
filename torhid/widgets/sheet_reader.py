"""The widget that reads a returned sheet back, after a look at what it changes."""

from html import escape
from pathlib import Path

import ipywidgets
import pandas as pd

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import Task
from torhid.labels.sheet import RowChange, changes_in, record_changes
from torhid.labels.task_file import Place

_TITLES = {"text": "Item", "old_label": "Was", "label": "Becomes", "old_note": "Old note", "note": "Note"}


class SheetReader(ipywidgets.VBox):  # type: ignore[misc]
    """Read a sheet from `write_sheet`. If it corrects earlier answers, show them first and wait for a click.

    Parameters
    ----------
    task, archive, annotator, path
        As for `torhid.labels.read_sheet`.
    """

    def __init__(self, task: Task, archive: Archive, annotator: str, path: Place) -> None:
        super().__init__()
        self._task, self._annotator, self._name = task, annotator, Path(path).name
        changes = changes_in(task, archive, annotator, path)
        new = [change for change in changes if not change.corrects]
        if new == changes:
            self._record(changes)
            return
        buttons = [self._button("Take all the changes", changes), self._button("Take only the new rows", new)]
        buttons[1].disabled = not new
        self._show(
            f"{self._name} has {len(new):,} new rows, and corrects {len(changes) - len(new):,} of "
            f"{annotator}'s answers. Nothing is recorded yet.",
            changes,
            ipywidgets.HBox(buttons),
        )

    def _button(self, words: str, changes: list[RowChange]) -> ipywidgets.Button:
        button = ipywidgets.Button(description=words, layout={"width": "auto"})
        button.on_click(lambda _: self._record(changes))
        return button

    def _record(self, changes: list[RowChange]) -> None:
        try:
            recorded = record_changes(self._task, self._annotator, changes)
        except (TorhidError, OSError) as error:
            self._show(f"Nothing was recorded: {error}", [])
        else:
            self._show(f"Recorded {recorded:,} rows of {self._name} for {self._annotator}.", changes)

    def _show(self, headline: str, changes: list[RowChange], *below: ipywidgets.Widget) -> None:
        notable = [change for change in changes if change.corrects or change.note != change.old_note]
        table = pd.DataFrame(notable, columns=RowChange._fields)[list(_TITLES)].rename(columns=_TITLES)
        body = f"<b>{escape(headline)}</b>{table.to_html(index=False, border=0) if notable else ''}"
        classes = "jp-RenderedHTMLCommon tex2jax_ignore mathjax_ignore"
        self._headline = headline
        self.children = [ipywidgets.HTML(f'<div class="{classes}">{body}</div>'), *below]

    def __repr__(self) -> str:
        return self._headline
