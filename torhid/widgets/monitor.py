"""The monitor that van der Veen (2015, section 7.2) asks for: watch a follower, and steer its keywords."""

import threading
import time
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets as widgets

from torhid.errors import TorhidError
from torhid.follow import Follower, Status
from torhid.follow.keywords import Tally
from torhid.follow.status import RecentPost

REDRAW_SECONDS = 0.5
_STYLE = """<style>
.torhid-monitor { max-width: 1000px; gap: 8px; color: var(--jp-ui-font-color1) }
.torhid-monitor .widget-html, .torhid-monitor .widget-html-content { line-height: 1.5; min-width: 0 }
.torhid-monitor h4 { margin: 6px 0 2px }
.torhid-monitor small, .torhid-monitor .muted { color: var(--jp-ui-font-color2) }
.torhid-monitor .fault { color: var(--jp-error-color1) }
.torhid-monitor .figures { display: flex; flex-wrap: wrap; gap: 8px 32px; align-items: end }
.torhid-monitor .figures b { display: block; font-size: 1.6em; line-height: 1.2 }
.torhid-monitor .tally { display: grid; grid-template-columns: 1fr 5em 5.5em 3.5em 5.5em;
  text-align: right }
.torhid-monitor .tally > :first-child { text-align: left; overflow-wrap: anywhere }
.torhid-monitor .post { border-top: 1px solid var(--jp-border-color2); padding: 2px 0;
  overflow-wrap: anywhere }
</style>"""


class Monitor(widgets.VBox):  # type: ignore[misc]
    """Shows a follower's rate, each keyword's tally and the latest posts. The kernel stays free meanwhile.

    Parameters
    ----------
    follower : Follower
        It is started, if it has not been.
    """

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        follower.source.patience.quiet = True
        if not follower.has_started:
            follower.start()
        self._headline, self._figures, self._posts, self._log, self._answer = (
            widgets.HTML() for _ in range(5)
        )
        self._headline.layout.flex = "1"
        self._stop = _button("Stop", lambda: follower.stop(wait=False))
        self._typed = widgets.Text(
            placeholder="#hashtag or word", layout={"flex": "1"}, continuous_update=False
        )
        # A text box reports on Enter, and also when the Add button takes the focus from it.
        self._typed.observe(self._add, "value")
        self._add_button = _button("Add", self._add)
        self._table = widgets.VBox()
        self._rows: dict[str, widgets.HBox] = {}
        heading = widgets.HTML(_cells("<b>Keyword</b>", "match", "no-match", "ratio", "with seed"))
        heading.layout.margin = "6px 70px 2px 2px"
        keywords = [heading, self._table, widgets.HBox([self._typed, self._add_button]), self._answer]
        columns = [widgets.VBox(each, layout={"flex": "1 1 420px"}) for each in ([self._posts], keywords)]
        top = widgets.HBox([widgets.HTML(_STYLE), self._headline, self._stop])
        middle = widgets.Box(columns, layout={"flex_flow": "row wrap", "grid_gap": "24px"})
        super().__init__([top, self._figures, middle, self._log])
        self.add_class("torhid-monitor")
        self._draw(follower.status)
        threading.Thread(target=self._watch, name="torhid monitor", daemon=True).start()

    def _watch(self) -> None:
        while self.comm is not None:
            time.sleep(REDRAW_SECONDS)
            self._draw(status := self.follower.status)
            if status.has_ended:
                return

    def _add(self, change: Any = None) -> None:
        if not self._typed.value.strip():
            return
        try:
            self.follower.add(self._typed.value)
            self._typed.value = self._answer.value = ""
        except TorhidError as error:
            self._answer.value = _line(str(error), "fault")

    def _row(self, keyword: str) -> widgets.HBox:
        def drop() -> None:
            button.disabled = True
            self.follower.drop(keyword)

        button = _button("Drop", drop, f"Stop following {keyword}")
        return widgets.HBox([widgets.HTML(layout={"flex": "1"}), button], layout={"align_items": "center"})

    def _draw(self, status: Status) -> None:
        self._headline.value = _headline(self.follower, status)
        self._figures.value = _figures(status)
        self._posts.value = "<h4>Latest posts</h4>" + "".join(map(_post, reversed(status.recent)))
        self._log.value = "<h4>Latest changes</h4>" + "".join(_line(str(c)) for c in reversed(status.changes))
        rows = {name: self._rows.pop(name, None) or self._row(name) for name, _, _ in status.keywords}
        for name, is_pinned, tally in status.keywords:
            rows[name].children[0].value = _tally(name, is_pinned, tally)
        self._table.children = list(rows.values())
        for gone in self._rows.values():
            for widget in (*gone.children, gone):
                for part in (widget.layout, getattr(widget, "style", widget), widget):
                    part.close()
        self._rows = rows
        if status.has_ended:
            for control in (
                self._stop,
                self._typed,
                self._add_button,
                *(r.children[1] for r in rows.values()),
            ):
                control.disabled = True


def _button(label: str, action: Callable[[], None], tooltip: str = "") -> widgets.Button:
    button = widgets.Button(description=label, tooltip=tooltip, layout={"width": "64px", "flex": "none"})
    button.on_click(lambda _: action())
    return button


def _line(text: str, kind: str = "") -> str:
    return f'<div class="{kind}">{escape(text)}</div>' if text else ""


def _post(post: RecentPost) -> str:
    kind, verdict = ("post", "match") if post.matched else ("post muted", "no-match")
    return f'<div class="{kind}"><small>{verdict}</small> <bdi>{escape((post.text or "")[:300])}</bdi></div>'


def _cells(*cells: str) -> str:
    return '<div class="tally">' + "".join(f"<span>{cell}</span>" for cell in cells) + "</div>"


def _tally(name: str, is_pinned: bool, tally: Tally) -> str:
    posts = tally.match + tally.no_match
    return _cells(
        f"<bdi>{escape(name)}</bdi>" + " <small>yours</small>" * is_pinned,
        f"{tally.match:,}",
        f"{tally.no_match:,}",
        f"{tally.no_match / tally.match:.2f}" if tally.match else "–",
        f"{tally.with_seed / posts:.0%}" if posts else "–",
    )


def _headline(follower: Follower, status: Status) -> str:
    source = follower.source
    behind = f" {status.backlog:,} messages are waiting." if status.backlog >= 1_000 else ""
    return (
        f"<b>{escape(str(follower.seed))}</b>: {status.state}"
        + _line(f"{source.estimate()} {source.spending()}{behind}", "muted")
        + "".join(_line(notice, "muted") for notice in source.notices[-3:])
        + _line(source.patience.countdown() or status.error, "fault")
    )


def _figures(status: Status) -> str:
    rate = status.rates[-1] if status.rates else 0
    figures = {
        "matches stored": f"{status.matches:,}",
        "no-matches stored": f"{status.no_matches:,}",
        "seed posts streamed": f"{status.seed_posts:,}",
        "posts a minute": f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}",
    }
    boxes = "".join(f"<div><b>{value}</b><small>{name}</small></div>" for name, value in figures.items())
    return f'<div class="figures">{boxes}{_sparkline(status.rates)}</div>'


def _sparkline(rates: Sequence[float]) -> str:
    top = max(rates, default=0) or 1
    points = " ".join(f"{4 * step},{42 - 40 * rate / top:.1f}" for step, rate in enumerate(rates))
    return (
        '<svg width="240" height="44" role="img" aria-label="The rate so far">'
        f'<polyline points="{points}" fill="none" stroke="var(--jp-brand-color1)" stroke-width="1.5"/></svg>'
    )
