"""The `Explorer` widget. The page sends requests; each is answered once, with a result or a plain error."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from torhid import methods, sources
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.widgets.explorer import forms
from torhid.widgets.explorer.choices import PostChoices, choice, open_live
from torhid.widgets.explorer.exploration import Exploration, Plan, folder_name, queries, saved_studies
from torhid.widgets.explorer.transfer import Uploads, zipped_results
from torhid.widgets.explorer.view import more_of_group, view_of

_PAGE = files(__package__) / "page"
_SCRIPTS = ("elements", "kernel", "form", "network", "charts", "lists", "groups", "explorer")
_SAMPLE_SEEDS = ["#preterm", "#cerebralpalsy", "#guncontrol", "#XboxE3"]

Reply = dict[str, Any] | None


class Explorer(anywidget.AnyWidget):
    """Explore a seed: see its groups, network, terms and posts, steer the result, and download it.

    Parameters
    ----------
    posts : Archive, or anything that `torhid.read` takes, optional
        The posts on offer first. By default, the invented sample.
    seed : str or list of str, optional
        A seed to explore at once.
    method : str
        The method that is chosen at first.
    study : path, optional
        A ``study.json`` to continue from, in place of `seed`.
    folder : path
        Where decisions, uploaded files and collected posts are kept. It is made when first needed.

    Examples
    --------
    >>> explorer = Explorer(seed="#preterm")
    >>> explorer.topic.method
    'auto'
    """

    _esm = "\n".join((_PAGE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    _css = (_PAGE / "explorer.css").read_text("utf-8")

    #: What the form offers, what it was last asked, the result, and the explorations that can be continued.
    offer: Any = traitlets.Dict().tag(sync=True)
    asked: Any = traitlets.Dict().tag(sync=True)
    view: Any = traitlets.Dict().tag(sync=True)
    studies: Any = traitlets.List().tag(sync=True)

    def __init__(
        self,
        posts: Any = None,
        seed: str | list[str] | None = None,
        *,
        method: str = "auto",
        study: str | PathLike[str] | None = None,
        folder: str | PathLike[str] = "explorations",
    ) -> None:
        super().__init__()
        self._home = Path(folder).expanduser()
        self._choices, self._uploads = PostChoices(), Uploads(self._home / "uploads")
        self._exploration: Exploration | None = None
        self._shown: Topic | None = None
        self._awaiting: Callable[[], None] | None = None
        plan = Plan([seed] if seed and isinstance(seed, str) else list(seed or ()), method)
        self._fill_form(plan, choice("sample") if posts is None else choice("path"))
        reply = self._attempt(self._open, {"plan": plan, "posts": posts, "study": study})
        self.offer = {
            "methods": methods.NAMES,
            "services": sources.NAMES,
            "general": forms.GENERAL,
            "window": forms.WINDOW,
            "reading": forms.READING,
            "examples": _SAMPLE_SEEDS if posts is None else [],
            "error": reply.get("error", ""),
        }
        self.on_msg(self._answer)

    @property
    def topic(self) -> Topic:
        """The topic on show, with every decision so far."""
        return self._current.topic

    @property
    def _current(self) -> Exploration:
        if self._exploration is None:
            raise TorhidError(
                self.offer["error"] or "Nothing has been explored yet. Give a seed, and press Explore."
            )
        return self._exploration

    def __repr__(self) -> str:
        return f"Explorer({self.topic.summary() if self._exploration else ''})"

    def _answer(self, _: object, request: dict[str, Any], buffers: list[bytes]) -> None:
        actions: dict[str, Callable[..., Reply]] = {
            "describe": forms.method_form,
            "describe_service": forms.service_form,
            "upload": lambda **file: {"path": str(self._uploads.add(**file, chunk=b"".join(buffers)))},
            "explore": self._explore,
            "collect": self._collect,
            "resume": self._resume,
            "decide": self._decide,
            "undo": lambda: self._current.undo(),
            "group_posts": lambda key, start: {"posts": more_of_group(self._current, key, start)},
            "query": self._query,
            "download": lambda: self._download(request["id"]),
        }
        self.send({"id": request["id"], **self._attempt(actions[request["action"]], request["options"])})

    def _attempt(self, action: Callable[..., Reply], options: dict[str, Any]) -> dict[str, Any]:
        try:
            try:
                return action(**options) or {}
            finally:
                self._show()
        except TorhidError as error:
            return {"error": str(error)}
        except OSError as error:
            return {"error": f"{error.filename or 'A file could not be used'}: {error.strerror}."}
        except (MemoryError, KeyboardInterrupt) as error:
            return {"error": "Memory ran out." if isinstance(error, MemoryError) else "Stopped."}
        except Exception as error:
            # Its message is not ours and could hold a key, so it stays out of the page and the notebook.
            traceback.print_tb(error.__traceback__, file=sys.__stderr__)
            return {"error": f"torhid has a fault ({type(error).__name__}). The server's log says where."}

    def _show(self) -> None:
        self.studies = saved_studies(self._home)
        if self._exploration and self._exploration.topic is not self._shown:
            self.view, self._shown = view_of(self._exploration), self._exploration.topic

    def _fill_form(self, plan: Plan, posts: dict[str, Any]) -> None:
        self.asked = {
            "seed": ", ".join(plan.seed),
            "method": plan.method,
            "settings": plan.settings,
            "random_state": plan.random_state,
            "posts": posts,
            "kinds": self._choices.kinds(),
            "described": forms.method_form(plan.method),
            # It differs each time, so that the page always hears of it.
            "turn": self.asked.get("turn", 0) + 1,
        }

    def _open(self, plan: Plan, posts: Any, study: str | None) -> None:
        if posts is not None:
            is_path = isinstance(posts, str | PathLike)
            self._fill_form(plan, choice("path", posts) if is_path else self._choices.hold("given", posts))
        if study:
            self._resume(study)
        elif plan.seed:
            self._explore(**self.asked)

    def _explore(
        self,
        seed: str,
        posts: dict[str, Any],
        method: str,
        settings: dict[str, Any],
        random_state: str | int = 0,
        exclude: str = "",
        **_: Any,
    ) -> Reply:
        self._awaiting = None
        if not (seeds := queries(seed)):
            raise TorhidError("Give a seed: a hashtag such as #preterm, a word or a phrase.")
        methods.get(method).settings.of(settings)
        plan = Plan(seeds, method, settings, _whole(random_state, "The random state"))
        plan = plan.deciding({exclude: "exclude"}, {})
        if posts["kind"] not in sources.NAMES:
            self._start(plan, self._choices.read(posts), posts)
            return None
        store = self._home / "collected" / f"{posts['kind']}-{folder_name(seeds)}"
        source = open_live(posts, store)
        self._awaiting = lambda: self._run_live(plan, source, store)
        return {"estimate": source.estimate()}

    def _collect(self) -> None:
        # One agreement pays for one run.
        run, self._awaiting = self._awaiting, None
        if run is None:
            raise TorhidError("Press Explore to see the cost first.")
        run()

    def _run_live(self, plan: Plan, source: Any, store: Path) -> None:
        try:
            plan.run(source)
        except TorhidError as error:
            raise TorhidError(f"{error} {source.spending()}") from None
        # From here on the stored posts are used, so that no decision costs more and the study can be rerun.
        stored = choice("path", store)
        posts = self._choices.read(stored)
        posts.notices = [source.spending(), *source.notices]
        self._start(plan, posts, stored)

    def _start(self, plan: Plan, posts: Archive, chosen: dict[str, Any]) -> None:
        current = self._exploration
        same_seed = current is not None and set(plan.seed) == set(current.plan.seed)
        if current and same_seed:
            plan = current.inherited(plan, posts)
        if current and same_seed and posts.digest() == current.topic.archive.digest():
            current.change(plan)
        else:
            self._exploration = Exploration(plan, plan.run(posts), self._home)
            self._exploration.save()
        self._fill_form(plan, chosen)

    def _resume(self, study: str) -> None:
        self._exploration = Exploration.resume(
            Path(study).expanduser(), self._home, self._choices.held.get("given")
        )
        self._fill_form(self._exploration.plan, self._choices.hold("studied", self.topic.archive))

    def _decide(
        self,
        terms: dict[str, Any],
        labels: dict[str, Any],
        groups: dict[str, Any],
        cutoff: float | None = None,
    ) -> None:
        current, before = self._current, self._current.plan
        sure = replace(current.deciding(groups).deciding({}, labels), cutoff=cutoff or before.cutoff)
        try:
            current.change(sure.deciding(terms, {}))
        except TorhidError:
            # A term that is refused must not take with it the other decisions of the same request.
            if current.plan is before:
                current.change(sure)
            raise

    def _query(self, length: str) -> Reply:
        query = self.topic.query(max_length=_whole(length, "The length"))
        return {"text": query.text, "precision": query.precision, "recall": query.recall}

    def _download(self, request: str) -> Reply:
        for chunk in zipped_results(self.topic):
            self.send({"id": request, "more": True}, [chunk])
        return {"name": f"{folder_name(self._current.plan.seed)}.zip"}


def _whole(typed: str | int, what: str) -> int:
    if not str(typed).strip().isdecimal():
        raise TorhidError(f"{what} must be a whole number, not {typed!r}.")
    return int(typed)
