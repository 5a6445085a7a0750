"""Time every feature through each way that users reach it, and print a Markdown table.

    python benchmarks/features.py
    python benchmarks/features.py --large 1000000 --only Python Widget

The small input is the bundled sample and the large one is generated; both are read from an archive folder.
Commands and notebooks are timed from outside, start-up included. In Python, a library's import is counted
in the first step that needs it, on the small input. A widget's steps are the kernel's side of a click.
Readers are timed by formats.py, and labelling in a real browser by labelling.py.
"""

import argparse
import contextlib
import json
import os
import secrets
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from queue import SimpleQueue

import pandas as pd
from generated import COMMON
from scale import HERE, TORHID, generated_posts, machine, print_row, run

import torhid
from torhid import methods
from torhid.reading import import_posts

LABELS = 300
FOLLOWING = ("auto", "tweetretriever")
# With the thesis's 30,000 posts, one fit of the SVM takes longer than all the other steps together.
SETTINGS = {"torhid": {"train_size": 3_000}, "f-torhid": {"train_size": 3_000}}


@dataclass
class Case:
    """An archive, a seed in it and a folder to work in."""

    posts: Path
    seed: str
    folder: Path

    @cached_property
    def archive(self):
        return torhid.read(self.posts)

    @cached_property
    def topic(self):
        return torhid.expand(self.seed, self.archive)


def typed_settings(method):
    return [f"--set={name}={value}" for name, value in SETTINGS.get(method, {}).items()]


def python_steps(case):
    """Yield each step's name and a function that does it. What lies between the steps is not timed."""
    from torhid.export.report import report_html
    from torhid.plots.network import network_svg
    from torhid.plots.style import render
    from torhid.plots.timeline import plot_timeline, posts_over_time

    yield "open the archive", lambda: case.archive
    yield "count a query", lambda: case.archive.count(f"{case.seed} OR (the -you)")
    yield "search for 1,000 posts", lambda: case.archive.search("the", 1_000)
    yield "the archive as a DataFrame", lambda: case.archive.to_pandas()
    for method in methods.NAMES:
        expand = partial(torhid.expand, case.seed, case.archive, method, **SETTINGS.get(method, {}))
        yield " ".join(["expand by", method, *typed_settings(method)]), expand
    topic, out = case.topic, case.folder / "saved"
    yield "tables of terms", lambda: (topic.hashtags, topic.keywords, topic.broader)
    yield "table of groups", lambda: topic.groups
    yield "decide a group", lambda: topic.refine(groups={each.name: False for each in topic.grouping[:1]})
    yield "a query for the topic", topic.query
    yield "table of posts", lambda: topic.posts
    yield "move the cut-off, with new tables", lambda: topic.with_cutoff(0.7).hashtags
    yield "reject a term", lambda: topic.refine(reject=topic.hashtags["hashtag"][0])
    yield "network figure", lambda: network_svg(topic.network)
    yield "timeline figure", lambda: render(plot_timeline(posts_over_time(topic)).figure)
    yield "report", lambda: report_html(topic)
    yield "save with pseudonyms", lambda: topic.save(out, pseudonym_key=secrets.token_hex())
    yield "save with xlsx", lambda: topic.save(out, xlsx=True)
    yield "save", lambda: topic.save(out)
    yield "share", lambda: torhid.export.share(out, case.folder / "shared")
    yield "load the model and score all posts", lambda: torhid.load(out).score(case.archive)
    yield "run the study again", lambda: torhid.rerun(out)
    yield from describing_steps(case)
    yield from audit_steps(case)
    yield from label_steps(case)
    for method in FOLLOWING:
        yield f"follow a replay of all posts by {method}", partial(follow, case, case.seed, method, method)
    yield "follow a topic that was found before", partial(follow, case, topic, "auto", "topic")
    yield from archive_steps(case)


def describing_steps(case):
    from torhid.plots import plot_comparison, plot_drivers, plot_subtopics, plot_trends
    from torhid.plots.style import render

    topic = case.topic
    yield "subtopics", lambda: topic.subtopics().table
    subtopics = topic.subtopics(4)
    yield "posts with their subtopics", lambda: subtopics.posts
    yield "leave out a subtopic", lambda: subtopics.exclude(2).table
    yield "explore a subtopic", lambda: subtopics.explore(1)
    yield "posts over time", topic.over_time
    yield "five terms over time", lambda: topic.terms_over_time(topic.hashtags["hashtag"][:5])
    yield "trends", topic.trends
    yield "drivers", topic.drivers
    yield "what to collect next", topic.to_collect
    compare = partial(torhid.compare, subtopics[1], subtopics[2])
    yield "compare two subtopics", lambda: compare().table
    tables = {
        plot_subtopics: subtopics.table,
        plot_trends: topic.trends(),
        plot_drivers: topic.drivers(),
        plot_comparison: compare().table,
    }
    yield "four figures of those", lambda: [render(plot(table).figure) for plot, table in tables.items()]
    yield "save with a description", lambda: topic.save(case.folder / "described", describe=True)


def audit_steps(case):
    from torhid.evaluation.audit import Audit
    from torhid.plots.audit import plot_audit
    from torhid.plots.style import render

    draw = partial(Audit, case.folder / "audit", case.topic, LABELS)
    yield f"draw an audit of {LABELS}", draw
    audit = draw()
    # The labels repeat the method's verdicts, which is enough to time the arithmetic.
    rows = case.archive.rows_of(audit.task.sample)
    answers = [(post, "relevant" if case.topic.kept[row] else "irrelevant", "") for post, row in rows.items()]
    audit.task.log("benchmark").record_all(answers)
    yield "audit report and figure", lambda: render(plot_audit(audit.report()).figure)
    yield "audit paragraph", audit.methods
    yield "labels needed for a narrower interval", lambda: audit.labels_needed(0.05)


def label_steps(case):
    from torhid import labels

    task = labels.draw_posts(case.folder / "by-sheet", case.archive, case.seed, LABELS)
    sheet = case.folder / "sheet.csv"
    yield f"write a sheet of {LABELS}", partial(labels.write_sheet, task, case.archive, "benchmark", sheet)
    filled = pd.read_csv(sheet, dtype=str).assign(label="relevant")
    filled.to_csv(sheet, index=False)
    yield "read the sheet back", partial(labels.read_sheet, task, case.archive, "benchmark", sheet)
    yield "labels beside their posts", partial(labels.table, task, case.archive)
    posts = case.archive.to_pandas()
    coded = torhid.read(posts.assign(coded=pd.Series(["relevant", "irrelevant"] * (LABELS // 2))))
    imported = partial(labels.import_labels, case.folder / "by-column", coded, case.seed, "coded")
    yield f"take {LABELS} labels from a column", imported


def archive_steps(case):
    from torhid.archive.store import Store

    file, archive = case.folder / "posts.csv", case.folder / "imported"
    posts = case.archive.read(["id", "text", "created_at", "author"])
    posts.write_csv(file)
    yield "import a CSV file", partial(import_posts, file, archive)
    yield "import it again", partial(import_posts, file, archive)
    yield "import it with a corrected option", partial(import_posts, file, archive, platform="other")
    yield "remove an author's posts", lambda: Store(archive).remove([], [posts["author"][0]])


def follow(case, seed, method, name):
    from torhid.follow import Follower, Replay

    Follower(seed, Replay(case.archive), case.folder / f"followed-{name}", method=method).run()


def widget_steps(case):
    from torhid.labels import draw_posts
    from torhid.widgets import Explorer, Labeller

    def click(widget, request):
        widget._handle_custom_msg(request, [])

    def ask(action, **options):
        replies = SimpleQueue()
        explorer.send = lambda reply, buffers=None: "more" in reply or replies.put(reply)
        click(explorer, {"id": "1", "action": action, "options": options})
        if replies.get().get("failed"):
            raise RuntimeError(explorer.message["text"])

    def decide(**decision):
        ask("decide", subject=explorer.view["subject"], decisions=[decision])

    explorer = Explorer(case.posts, folder=case.folder / "explorations")
    yield "explorer: explore", partial(ask, "explore", **explorer.view["form"] | {"seed": case.seed})
    term, post = explorer.topic.hashtags["hashtag"][0], explorer.topic.left_out(1)["id"][0]
    yield "explorer: move the cut-off", partial(decide, cutoff=0.7)
    yield "explorer: reject a term", partial(decide, terms={term: "reject"})
    yield "explorer: label a post", partial(decide, labels={post: True})
    groups = {group["key"]: not group["kept"] for group in explorer.view["group_rows"][:1]}
    yield "explorer: decide a group", partial(decide, groups=groups)
    yield "explorer: undo", partial(decide, undo=True)
    yield "explorer: download", partial(ask, "download")
    yield "explorer: start an audit", partial(ask, "start_audit", size=str(LABELS))
    draw = partial(draw_posts, case.folder / "task", case.archive, case.seed, size=LABELS)
    yield f"labeller: draw {LABELS} posts", draw
    opened = partial(Labeller, draw(), case.archive, "benchmark")
    yield "labeller: open", opened
    labeller = opened()
    click(labeller, {"tab": "1", "action": "sit", "name": None, "chosen": False})
    answer = {"tab": "1", "turn": 0, "action": "label", "label": "relevant", "note": ""}
    yield "labeller: one answer", partial(click, labeller, answer)


def command_steps(case):
    def command(*words):
        return partial(run, *TORHID, *words)

    out, expand = case.folder / "out", ["expand", case.seed, "--posts", case.posts]
    yield "--help", command("--help")
    for method in methods.NAMES:
        chosen = ["--method", method, *typed_settings(method)]
        yield " ".join(["expand", *chosen]), command(*expand, *chosen, "--out", out / method)
    yield "expand --pseudonyms --xlsx", command(*expand, "--pseudonyms", "--xlsx", "--out", out / "coded")
    yield "expand --describe", command(*expand, "--describe", "--out", out / "described")
    yield "expand --study", command("expand", "--study", out / "auto", "--out", out / "again")
    yield "share", command("share", out / "auto", "--out", out / "shared")
    replay = ["follow", "--replay", case.posts, "--archive"]
    yield "follow --replay", command(*replay, out / "stream", case.seed)
    yield "follow --replay --study", command(*replay, out / "continued", "--study", out / "auto")
    yield "init", command("init", out / "study")


def notebook_steps(case):
    from papermill import inspect_notebook

    known = {"posts": str(case.posts), "seed": case.seed, "annotator": "benchmark"}
    for notebook in sorted((HERE.parent / "notebooks").glob("0*.ipynb")):
        # The explorer has taken the usual name for an audit of another dataset.
        known["task_name"] = f"{case.folder.name}-{notebook.stem}"
        parameters = {name: known[name] for name in inspect_notebook(notebook) if name in known}
        options = ["-y", json.dumps(parameters), "--cwd", case.folder, "--log-level", "ERROR"]
        papermill = [sys.executable, "-m", "papermill", "--no-progress-bar", *options]
        yield notebook.stem, partial(run, *papermill, notebook, case.folder / notebook.name)


WAYS = {"Python": python_steps, "Widget": widget_steps, "Command": command_steps, "Notebook": notebook_steps}


def seconds(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def make_case(source, seed, folder):
    import_posts(source, folder / "archive")
    return Case(folder / "archive", seed, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--large", type=int, default=250_000, help="posts in the large input")
    parser.add_argument("--only", nargs="+", choices=WAYS, default=list(WAYS))
    options = parser.parse_args()
    os.environ["TORHID_PSEUDONYM_KEY"] = secrets.token_hex()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        folder = Path(scratch)
        cases = [
            make_case(torhid.sample(), "#preterm", folder / "small"),
            make_case(generated_posts(options.large, folder), COMMON, folder / "large"),
        ]
        print(f"{machine()}\n")
        print_row(
            "Way", "Step", f"Seconds, {len(torhid.sample()):,} posts", f"Seconds, {options.large:,} posts"
        )
        print_row("---", "---", "--:", "--:")
        for way in options.only:
            for (name, small), (_, large) in zip(*map(WAYS[way], cases), strict=True):
                print_row(way, name, f"{seconds(small):.2f}", f"{seconds(large):.2f}")


if __name__ == "__main__":
    main()
