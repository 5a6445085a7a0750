"""What ``torhid app`` shows at each address: the explorer, the list of tasks, or one task to label."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from IPython.display import HTML, display
from jinja2 import Environment

from torhid import widgets
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import Task
from torhid.labels.posts import read_source
from torhid.labels.task_file import TASK_FILE, home
from torhid.progress import Watch
from torhid.reading import read
from torhid.widgets.explorer.saved import saved_studies

_PAGE = """<div class="torhid-pages tex2jax_ignore mathjax_ignore">
{% if problem %}<p role="alert">{{ problem }}</p>
{% elif tasks is defined %}<h1>What would you like to label?</h1>
{% for name, about, disputes in tasks %}
<article><a href="?label={{ name | urlencode }}" target="_self">{{ name }}</a><p>{{ about }}</p>
{% if disputes %}<p><a href="?settle={{ name | urlencode }}" target="_self">Settle {{ disputes }} disputed</a>
once everyone has finished.</p>{% endif %}</article>
{% else %}<p>There is no task in {{ home }} yet. Start an audit in the explorer, or use notebook 03.</p>
{% endfor %}
{% else %}<nav><b>torhid</b>
<a href="?explore=" target="_self" {{ "aria-current=page" if not labelling }}>Explore</a>
<a href="?label=" target="_self" {{ "aria-current=page" if labelling }}>Label</a></nav>
{% endif %}</div>"""


def show(options: Mapping[str, Any]) -> None:
    """Display the page that was asked for. Voilà gives each page a kernel, and the address as a variable."""
    asked = parse_qs(os.environ.get("QUERY_STRING", ""), keep_blank_values=True)
    mode = next((each for each in ("settle", "label") if each in asked), None)
    _display(labelling=mode is not None)
    explorer = options["explorer"]
    if mode is None:
        # The address names the saved exploration on show, so that a reload comes back to it.
        saved = {each["name"]: each["path"] for each in saved_studies(Path(explorer["folder"]).expanduser())}
        study = saved.get(asked.get("explore", [""])[0], explorer["study"])
        display(widgets.Explorer(**explorer | {"study": study}, wait=False))  # type: ignore[no-untyped-call]
        return
    files = home().glob(f"*/{TASK_FILE}")
    folders = [*(file.parent.absolute() for file in files), *map(Path, options["tasks"])]
    # Only these can be named, so an address leads to no other folder.
    tasks = {folder.name: folder for folder in folders}
    name = asked[mode][0]
    if name in tasks:
        try:
            widget = widgets.Settler if mode == "settle" else widgets.Labeller
            task = Task(tasks[name])
            # A progress bar would have closed before the page is drawn, and leave an error in its place.
            shown = Watch().over(lambda: widget(task, _posts_of(task, explorer["posts"])))
            display(shown)  # type: ignore[no-untyped-call]
            return
        except (TorhidError, OSError) as error:
            _display(problem=str(error))
    elif name:
        _display(problem=f"There is no task named {name}.")
    _display(tasks=[(each, *_summary(tasks[each])) for each in sorted(tasks)], home=home())


def _display(**facts: Any) -> None:
    page = Environment(autoescape=True).from_string(_PAGE).render(facts)
    display(HTML(page))  # type: ignore[no-untyped-call]


def _summary(folder: Path) -> tuple[str, int]:
    """Say what a task is, and count its open disputes. One that is damaged must not hide the others."""
    try:
        task = Task(folder)
        size = f"{len(task):,} {task.scheme.unit}s on {task.about}{', for an audit' * task.is_audit}"
        return f"{size}. {task.progress()}", task.open_disputes()
    except TorhidError as error:
        return str(error), 0


def _posts_of(task: Task, given: Any) -> Archive:
    """Read the posts that the task remembers or, failing those, the ones that the app was given."""
    try:
        archive = read_source(task)
        if task.scheme.unit == "post":
            task.rows(archive)
    except TorhidError as error:
        if given is None:
            raise TorhidError(
                f"{error} To say where the posts are, start again: torhid app --posts PATH"
            ) from None
        return read(given)
    return archive
