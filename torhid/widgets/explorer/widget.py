"""The `Explorer` widget. The page sends requests, and draws nothing but the state that is kept here."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import anywidget
import traitlets

from torhid import datasets, methods, sources
from torhid.errors import TorhidError
from torhid.evaluation.audit import Audit
from torhid.expansion import Topic
from torhid.progress import bar
from torhid.rerunning import has_same_posts
from torhid.topic.study import load
from torhid.widgets.explorer import forms
from torhid.widgets.explorer.audits import audit_of, audit_view, start_audit
from torhid.widgets.explorer.choices import Choice, MissingPostsError, PostChoices, size_of
from torhid.widgets.explorer.describing import Describer
from torhid.widgets.explorer.exploration import Exploration
from torhid.widgets.explorer.jobs import Jobs
from torhid.widgets.explorer.messages import cause_of, for_the_page
from torhid.widgets.explorer.plan import Plan, queries
from torhid.widgets.explorer.saved import folder_name, saved_studies
from torhid.widgets.explorer.transfer import Uploads, zipped_results
from torhid.widgets.explorer.view import form_of, more_of_group, query_view, view_of

_PAGE = Path(__file__).with_name("page")
_SAMPLE_SEEDS = ["#preterm", "#cerebralpalsy", "#guncontrol", "#XboxE3"]

T = TypeVar("T")
Reply = dict[str, Any] | None


class Explorer(anywidget.AnyWidget):
    """Explore a seed: see its groups, network, terms and posts, steer the result, and download it.

    Parameters
    ----------
    posts : Archive, or anything that `torhid.read` takes, optional
        The posts on offer first. By default, the invented sample.
    seed : str or list of str, optional
        A seed to explore at once.
    reading : mapping, optional
        Options of `torhid.read` for those posts.
    method : str
        The method that is chosen at first.
    study : path, optional
        A ``study.json`` to continue from, in place of `seed`.
    folder : path
        Where decisions, uploaded files and collected posts are kept. It is made when first needed.
    wait : bool
        Whether the seed or study is run before this returns. If not, it runs once the explorer is on show,
        where it can be stopped.

    Examples
    --------
    >>> explorer = Explorer(seed="#preterm")
    >>> explorer.topic.method
    'auto'
    """

    _esm = "\n".join(script.read_text("utf-8") for script in sorted(_PAGE.glob("*.js")))
    _css = (_PAGE / "explorer.css").read_text("utf-8")

    #: What the form offers.
    offer: Any = traitlets.Dict().tag(sync=True)
    #: The exploration on show: its form, decisions, totals and lists, and where it is saved.
    view: Any = traitlets.Dict().tag(sync=True)
    #: What can be opened: kinds of posts, saved explorations and collected posts.
    shelf: Any = traitlets.Dict().tag(sync=True)
    #: The work under way, and the latest error or question.
    activity: Any = traitlets.Dict().tag(sync=True)
    message: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        posts: Any = None,
        seed: str | list[str] | None = None,
        *,
        reading: Mapping[str, Any] | None = None,
        method: str = "auto",
        study: str | PathLike[str] | None = None,
        folder: str | PathLike[str] = "explorations",
        wait: bool = True,
    ) -> None:
        super().__init__()
        self._home = Path(folder).expanduser()
        self._choices, self._uploads = PostChoices(self._home), Uploads(self._home / "uploads")
        self._jobs = Jobs(partial(setattr, self, "activity"))
        self._exploration: Exploration | None = None
        self._describer = Describer()
        #: What the message's button does. It is done once at most, so one agreement pays for one run.
        self._offered: Callable[..., Reply] | None = None
        choice = self._choices.given(posts, reading)
        self._given = None if choice.kind in ("sample", "corpus") else choice
        plan = Plan([seed] if seed and isinstance(seed, str) else list(seed or ()), method)
        self.view = {"form": form_of(plan, choice)}
        if study:
            self._offered = partial(self._resume, study)
        elif plan.seed:
            self._offered = partial(self._explore, **self.view["form"])
        self.offer = {
            "methods": methods.NAMES,
            "services": sources.NAMES,
            "corpora": [name for name in datasets.NAMES if name != "sample"],
            "general": forms.GENERAL,
            "window": forms.WINDOW,
            "reading": forms.READING,
            "examples": _SAMPLE_SEEDS if posts is None else [],
            "opening": bool(self._offered) and not wait,
        }
        self._attempt(self._agree if self._offered and wait else lambda: None)
        self.on_msg(self._receive)

    @property
    def topic(self) -> Topic:
        """The topic on show, with every decision so far."""
        return self._current.topic

    @property
    def audit(self) -> Audit:
        """The audit of the topic on show."""
        if (audit := audit_of(self.topic)) is None:
            raise TorhidError("This result has no audit. Start one under Audit in the explorer.")
        return audit

    @property
    def _current(self) -> Exploration:
        if self._exploration is None:
            advice = "Nothing has been explored yet. Give a seed, and press Explore."
            raise TorhidError(self.message.get("text", advice))
        return self._exploration

    def __repr__(self) -> str:
        return f"Explorer({self.topic.summary() if self._exploration else ''})"

    def _receive(self, _: object, request: dict[str, Any], buffers: list[bytes]) -> None:
        run, describer = self._run, self._describer
        actions: dict[str, Callable[..., Reply]] = {
            "describe_method": forms.method_form,
            "describe_service": forms.service_form,
            "upload": lambda **file: {"path": str(self._uploads.add(**file, chunk=b"".join(buffers)))},
            "explore": self._explore,
            "resume": self._resume,
            "agree": self._agree,
            "dismiss": self._say,
            "decide": self._decide,
            "group_posts": lambda key, start: {"posts": more_of_group(self._current, key, start)},
            "query": self._query,
            "subtopics": lambda: run(partial(describer.list_view, self._current), "Describing"),
            "change_subtopics": lambda **asked: self._show(
                partial(describer.changed, self._current, **asked)
            ),
            "description": lambda terms: run(
                partial(describer.view, self._current, queries(terms)), "Describing"
            ),
            "compare": lambda sides: run(partial(describer.compare, self._current, sides), "Comparing"),
            "audit": lambda: run(partial(audit_view, self.topic), "Reading the audit"),
            "start_audit": self._start_audit,
            "download": lambda: self._download(request["id"]),
        }
        if request["action"] in actions:
            action = partial(actions[request["action"]], **request["options"])
            self._jobs.add(partial(self._answer, request["id"], action))
            return
        # The rest cannot wait their turn: Stop, and the page's question whether anyone is there.
        if request["action"] == "stop":
            self._jobs.stop()
        self.send({})

    def _answer(self, request: str, action: Callable[[], Reply]) -> None:
        reply = self._attempt(action)
        try:
            self.send({"id": request, **reply})
        except (TypeError, ValueError) as error:
            # The page waits for a reply, even if this one is no JSON.
            self._say(cause_of(error), error=True)
            self.send({"id": request, "failed": True})

    def _attempt(self, action: Callable[[], Reply]) -> dict[str, Any]:
        """Do an action. If it fails, say why, and whether it was `refused` or could be tried again."""
        try:
            try:
                return action() or {}
            finally:
                self.activity = {}
                self.shelf = {
                    "kinds": self._choices.kinds(),
                    "studies": saved_studies(self._home),
                    "collected": self._choices.collected(),
                }
        except (Exception, KeyboardInterrupt) as error:
            self._say(cause_of(error), error=not isinstance(error, KeyboardInterrupt))
            return {"failed": True, "refused": isinstance(error, TorhidError)}

    def _say(self, text: str = "", offered: Callable[..., Reply] | None = None, **kind: Any) -> None:
        """Put up a message, or take it down. Its `button` does what is `offered`."""
        self._offered = offered
        self.message = {"text": for_the_page(text), **kind} if text else {}

    def _agree(self, **answers: Any) -> Reply:
        offered = self._offered
        self._say()
        self.offer = self.offer | {"opening": False}
        if offered is None:
            raise TorhidError("That offer has lapsed. Press Explore to ask again.")
        return offered(**answers)

    def _run(self, work: Callable[[], T], doing: str) -> T:
        """Do work that can be watched and stopped."""

        def staged() -> T:
            with bar(None, doing):
                return work()

        return self._jobs.current.run(staged)

    def _show(self, make: Callable[[], Exploration], save: bool | None = None) -> None:
        """Make an exploration and put it on show. By default it is saved from its first decision on."""
        exploration = self._jobs.current.run(make)
        view = self._run(partial(view_of, exploration), "Drawing the result")
        folder, problem = exploration.folder, ""
        if save or (save is None and (folder.file or exploration.plan.has_decisions)):
            try:
                exploration.save()
            except OSError as error:
                problem = (
                    f"Nothing could be saved in {self._home} ({error.strerror}). Download keeps your work."
                )
        saved = folder.file and {
            "name": folder.file.parent.name,
            "command": shlex.join(["torhid", "expand", "--study", str(folder.file)]),
        }
        self._exploration, self.view = exploration, view | {"saved": saved, "unsaved": problem}

    def _explore(
        self,
        seed: str,
        posts: dict[str, Any],
        method: str,
        settings: dict[str, Any],
        random_state: str | int = 0,
        exclude: str = "",
        server: str = "",
        cap: str = "",
        **_: Any,
    ) -> None:
        self._say()
        if not (seeds := queries(seed)):
            raise TorhidError("Give a seed: a hashtag such as #preterm, a word or a phrase.")
        plan = Plan(seeds, method, settings, forms.whole_number(random_state, "The random state"))
        plan, choice = plan.deciding({exclude: "exclude"}, {}), Choice(**posts)
        plan.checked_settings()
        if choice.kind in sources.NAMES:
            most = forms.whole_number(cap, "The number of posts to read at most")
            source = self._choices.open_live(choice, server, most, folder_name(seeds))
            self._say(source.estimate(), partial(self._collect, plan, source), button="Collect")
        elif choice.kind == "corpus":
            stored, credit = self._jobs.current.run(partial(self._choices.corpus, choice))
            self._show(partial(self._asked, plan, stored))
            self._say(credit)
        else:
            self._show(partial(self._asked, plan, choice))

    def _asked(self, plan: Plan, choice: Choice) -> Exploration:
        whole = self._choices.read(choice)
        if self._exploration is None:
            return Exploration.start(plan, choice, whole, self._home)
        return self._exploration.asking(plan, choice, whole)

    def _collect(self, plan: Plan, source: Any) -> Reply:
        def explore_stored() -> None:
            # The stored posts are used, so that no decision costs more and the study can be run again.
            self._show(partial(self._asked, plan, Choice.at(source.folder)), save=True)
            self._say(" ".join([source.spending(), *source.notices]))

        self._jobs.current.source = source
        try:
            self._jobs.current.run(partial(plan.run, source))
            explore_stored()
        except (Exception, KeyboardInterrupt) as error:
            text, is_fault = f"{cause_of(error)} {source.spending()}", isinstance(error, Exception)
            if stored := size_of(source.folder):
                text += f" The {stored:,} posts collected so far are kept."
            self._say(text, explore_stored, error=is_fault, button="Explore them" if stored else None)
            return {"failed": True}
        return None

    def _resume(self, study: str | PathLike[str], path: str | None = None) -> None:
        """Open a saved exploration. `path` is where its posts have moved to."""
        self._say()
        file = Path(study).expanduser()
        try:
            choice = self._jobs.current.run(partial(self._choices.of_study, file, self._given, path))
            resumed = self._jobs.current.run(
                lambda: Exploration.resume(file, choice, self._choices.read(choice), self._home)
            )
        except TorhidError as error:
            if path is None and not isinstance(error, MissingPostsError):
                raise
            self._say(str(error), partial(self._resume, study), button="Open", path=path or "")
            return
        topic, then = resumed.topic, load(file)
        if has_same_posts(file, topic):
            # A study that today's method does not repeat stays as the record of what it gave.
            if not topic.is_restored:
                resumed.folder.take_over(file)
        elif topic.archive.digest() != then["input"]["digest"]:
            question = (
                f"These are not the posts that this exploration was saved with: there are "
                f"{len(topic.archive):,} now, and there were {then['input']['posts']:,}. With its decisions, "
                f"{len(topic):,} are kept, where {then['result']['posts']:,} were. If you go on, the earlier "
                "exploration stays as it is."
            )
            self._say(question, partial(self._show, lambda: resumed, True), button="Go on with these posts")
            return
        self._show(lambda: resumed, save=path is not None)

    def _decide(self, subject: str, decisions: list[dict[str, Any]]) -> None:
        if subject != self._current.subject:
            raise TorhidError("Another result came on show before that decision, so it was not taken.")
        try:
            self._show(partial(self._current.deciding, decisions))
        except TorhidError:
            # A decision that is refused must not take with it the others of the same request.
            for decision in decisions if len(decisions) > 1 else ():
                with suppress(TorhidError):
                    self._show(partial(self._current.deciding, [decision]))
            raise

    def _query(self, length: str) -> Reply:
        return query_view(
            self._run(partial(self.topic.query, forms.whole_number(length, "The length")), "Writing a query")
        )

    def _start_audit(self, size: str, about: str = "", codebook: str = "") -> None:
        posts = forms.whole_number(size, "The number of posts")
        self._run(partial(start_audit, self.topic, posts, about, codebook), "Drawing the audit")
        if self._current.folder.file is None:
            self._show(lambda: self._current, save=True)

    def _download(self, request: str) -> Reply:
        description = self._run(partial(self._describer.to_save, self._current), "Describing")
        chunks = zipped_results(self.topic, description)
        while chunk := self._run(lambda: next(chunks, b""), "Writing the results"):
            self.send({"id": request, "more": True}, [chunk])
        return {"name": f"{folder_name(self._current.plan.seed)}.zip"}
