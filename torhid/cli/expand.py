"""``torhid expand``: from a seed and posts to a folder of results."""

from __future__ import annotations

import os
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from torhid.cli._reading import reading_options
from torhid.cli._source import named_values, open_from_options, source_options
from torhid.errors import TorhidError

if TYPE_CHECKING:
    from torhid.archive import Archive
    from torhid.expansion import Topic

KEY_VARIABLE = "TORHID_PSEUDONYM_KEY"
_SOURCE = ("source", "server", "max_posts", "archive", "source_settings")
_DIRECTIONS = ("exclude", "accept", "reject", "cutoff", "random_state")
_BESIDE_A_STUDY = {
    "study",
    "allow_changes",
    "take_in",
    "leave_out",
    "posts",
    "out",
    "xlsx",
    "describe",
    "subtopics",
    "pseudonyms",
    "keep_columns",
    "scheduler",
}


@click.command("expand")
@click.argument("seeds", nargs=-1, metavar="SEED...")
@click.option("--posts", multiple=True, metavar="PATH", help="A file, folder, glob or archive; repeatable.")
@click.option("--out", default="out", show_default=True, metavar="DIR", help="The folder for the results.")
@click.option("--method", default="auto", show_default=True, help="See: torhid methods.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A setting of the method.")
@click.option("--exclude", multiple=True, metavar="TERM", help="Leave out its posts, even with the seed.")
@click.option("--accept", multiple=True, metavar="TERM", help="A term that belongs to the topic.")
@click.option("--reject", multiple=True, metavar="TERM", help="A term that is no evidence for the topic.")
@click.option("--take-in", multiple=True, metavar="GROUP", help="Keep a group that an earlier run listed.")
@click.option("--leave-out", multiple=True, metavar="GROUP", help="Drop a group that an earlier run listed.")
@click.option("--labels", multiple=True, metavar="TASK", help="A labelling task whose posts to learn from.")
@click.option("--cutoff", "--cut-off", default=0.5, show_default=True, help="The least score of a kept post.")
@click.option("--since", metavar="TIME", help="Use posts from this time on (UTC unless it names a zone).")
@click.option("--until", metavar="TIME", help="Use posts before this time.")
@click.option("--random-state", default=0, show_default=True, help="The same one gives the same result.")
@click.option("--study", metavar="PATH", help="Run a study.json again, in place of a seed.")
@click.option("--allow-changes", is_flag=True, help="Go on if the study's input or result differs.")
@click.option("--describe", is_flag=True, help="Add subtopics, trends, drivers and what to collect next.")
@click.option("--subtopics", type=click.IntRange(1, 100), metavar="N", help="Describe it in N subtopics.")
@click.option("--xlsx", is_flag=True, help="Write posts.xlsx too.")
@click.option("--pseudonyms", is_flag=True, help=f"Replace authors and mentions, keyed by {KEY_VARIABLE}.")
@click.option("--keep-column", "keep_columns", multiple=True, help="An extra column to keep with pseudonyms.")
@click.option("--scheduler", metavar="ADDRESS", help="Count and score on this Dask cluster.")
@reading_options
@source_options(required=False)
@click.pass_context
def command(
    context: click.Context,
    /,
    out: str,
    study: str | None,
    allow_changes: bool,
    take_in: tuple[str, ...],
    leave_out: tuple[str, ...],
    describe: bool,
    subtopics: int | None,
    xlsx: bool,
    pseudonyms: bool,
    keep_columns: tuple[str, ...],
    scheduler: str | None,
    **asked: Any,
) -> None:
    """Find a topic's hashtags, keywords, network and posts.

    A SEED is '#tag' (quoted, or the shell drops it), a word, a "phrase", or a query with AND, OR and
    -term. Several are ORed. Without --posts or --source, the bundled sample of invented posts is used.

    \b
    torhid expand preterm
    torhid expand '#flood' --posts tweets.jsonl --exclude '#ad' --out flood
    torhid expand --study flood/study.json --out again
    torhid expand --study flood --leave-out 'sale, shoes, off' --out flood

    Each run lists the added posts and the near misses in groups. Beside --study, --take-in and --leave-out
    name groups of that study's result, and add to its decisions.
    """
    _check_combination(context)
    if both := [name for name in take_in if name in leave_out]:
        raise TorhidError(f"The group {both[0]!r} cannot be both taken in and left out.")
    groups = dict.fromkeys(take_in, True) | dict.fromkeys(leave_out, False)
    key = _pseudonym_key() if pseudonyms else None

    from torhid import export
    from torhid.archive.cluster import connect
    from torhid.rerunning import has_same_posts, inputs, rerun

    posts = list(asked["posts"])
    export.check_folder(out, posts or (inputs(study) if study else ()), xlsx=xlsx, pseudonym_key=key)
    _check_no_decision_is_lost(Path(out).expanduser(), study, groups)
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        if study:
            topic = rerun(study, posts or None, allow_changes=allow_changes, client=client)
        else:
            topic = _expand(client, **asked)
        # Saving may replace the study.
        is_same = study is not None and has_same_posts(study, topic)
        if groups:
            topic = topic.refine(groups=groups)
        described = topic.describe(subtopics) if describe or subtopics else None
        folder = topic.save(
            out, describe=described or False, xlsx=xlsx, pseudonym_key=key, keep_columns=keep_columns
        )
        click.echo(repr(topic))
        if described:
            click.echo(f"Subtopics:\n{described.subtopics!r}")
    if study:
        which = "Before your new decisions, these were" if groups else "These are"
        click.echo(f"{which} {'the same' if is_same else 'not the same'} posts as in the study.")
    click.echo(f"Saved in {folder}{os.sep}; start with {Path(folder, 'report.html')}")
    if topic.grouping and not (pseudonyms or topic.source):
        place = shlex.quote(str(folder))
        click.echo(
            f"To decide on a group: torhid expand --study {place} --out {place} --take-in/--leave-out 'NAME'"
        )


def _check_combination(context: click.Context) -> None:
    given = {
        str(each.name): each.opts[0] if isinstance(each, click.Option) else "a seed"
        for each in context.command.params
        if context.get_parameter_source(str(each.name)) is ParameterSource.COMMANDLINE
    }
    if "study" in given:
        if extra := [flag for name, flag in given.items() if name not in _BESIDE_A_STUDY]:
            raise TorhidError(f"A study is run as it was saved, so --study cannot go with {extra[0]}.")
    elif "seeds" not in given:
        raise TorhidError("Give a seed, as in: torhid expand preterm. In a shell, quote a hashtag: '#tag'.")
    needs = {"allow_changes": "study", "keep_columns": "pseudonyms"} | dict.fromkeys(_SOURCE, "source")
    for name, needed in needs.items():
        if name in given and needed not in given:
            hint = " To read an archive folder, give it to --posts." if name == "archive" else ""
            raise TorhidError(f"{given[name]} needs --{needed}.{hint}")
    for name in ("posts", "labels", "take_in", "leave_out", "scheduler", "since", "until"):
        if name in given and "source" in given:
            raise TorhidError(
                f"--source cannot go with {given[name]}. Collect first, and give the archive to --posts."
            )


def _check_no_decision_is_lost(out: Path, study: str | None, groups: dict[str, bool]) -> None:
    """Decisions on groups are made run by run, and only the study in `out` has them all."""
    from torhid.topic.study import STUDY_FILE, load

    if not (out / STUDY_FILE).exists():
        return
    earlier = load(out)
    lost = earlier["groups"].keys() - groups.keys() - (load(study)["groups"].keys() if study else set())
    # Under pseudonyms the groups have other names, and the study that they were copied from remains.
    if lost and not earlier.get("pseudonyms"):
        raise TorhidError(
            f"The study in {out} has your decision on the group {min(lost)!r}, which this run would lose. "
            f"Go on from it with --study {shlex.quote(str(out))}, or choose another --out."
        )


def _pseudonym_key() -> str:
    if key := os.environ.get(KEY_VARIABLE):
        return key
    if not sys.stdin.isatty():
        raise TorhidError(f"--pseudonyms needs a secret key. Put it in the variable {KEY_VARIABLE}.")
    return str(click.prompt("Pseudonym key", hide_input=True, confirmation_prompt=True, err=True))


def _expand(
    client: Any,
    seeds: tuple[str, ...],
    method: str,
    settings: tuple[str, ...],
    labels: tuple[str, ...],
    **asked: Any,
) -> Topic:
    from dataclasses import asdict

    from torhid import methods
    from torhid.expansion import expand
    from torhid.query import parse
    from torhid.topic.topic import checked_cutoff

    live = [asked.pop(name) for name in _SOURCE]
    directions = {name: asked.pop(name) for name in _DIRECTIONS}
    # A slip of the keyboard should show before a large file is read.
    if unnamed := [typed for typed in settings if "=" not in typed]:
        raise TorhidError(f"Write --set as NAME=VALUE, not {unnamed[0]!r}. torhid methods lists the names.")
    directions |= asdict(methods.get(method).settings.of(named_values(settings)))
    parse([*seeds, *directions["exclude"], *directions["accept"], *directions["reject"]])
    checked_cutoff(directions["cutoff"])
    if live[0]:
        source = open_from_options(*live)
        try:
            return expand(seeds, source, method, **directions)
        finally:
            click.echo(source.spending(), err=True)
    archive = _read(**asked)
    return expand(seeds, archive, method, labels=_labels(labels, archive), client=client, **directions)


def _read(posts: tuple[str, ...], **reading: Any) -> Archive:
    import torhid

    if not posts:
        click.echo("No --posts given, so the bundled sample of invented posts is used.")
    archive = torhid.read(list(posts) or torhid.sample(), **reading)
    for notice in archive.notices:
        click.echo(notice)
    return archive


def _labels(tasks: tuple[str, ...], archive: Archive) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for task in tasks:
        # Only a run with labels pays for this import.
        from torhid.labels import Task

        for post, label in Task(task).training_labels(archive).items():
            if labels.setdefault(post, label) != label:
                raise TorhidError(
                    f"The task {task} and an earlier one disagree on post {post}. Give one of them."
                )
    return labels
