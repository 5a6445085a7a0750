"""`share`: what a paper may publish of a topic."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from torhid.errors import TorhidError
from torhid.export import folder as folders
from torhid.export.description import nameless, public_tables
from torhid.export.results import KIND, TERM_TABLES
from torhid.names import NAMING_ID, pieces_of_names, without_names
from torhid.readers.ids import DERIVED
from torhid.spreadsheet import write_csv
from torhid.topic.model import QUERIES
from torhid.topic.study import STUDY_FILE, load
from torhid.topic.whereabouts import without_paths

Place = str | PathLike[str]

# A reason goes on to quote words of the post, so only its first word is shared.
_FOUND_BY = pl.col("reason").str.extract(r"^(seed|accepted|labelled|taken in)[: ]").fill_null("method")


def share(
    results: Place, folder: Place, labels: Iterable[Place] = (), *, account_ids: bool = False
) -> list[str]:
    """Write post ids, tables, labels and the study file, with no text, authors, notes or annotators' names.

    Parameters
    ----------
    results : path
        A folder that `Topic.save` wrote.
    folder : path
        Where the files go.
    labels : list of names or paths
        Labelling tasks to include.
    account_ids : bool
        Publish ids that name their author's account, as those of Bluesky and Mastodon do, so that readers
        can look the posts up. By default each becomes ``withheld-`` and a number.

    Returns
    -------
    list of str
        What to know before publishing the files.
    """
    results, folder = Path(results).expanduser(), Path(folder).expanduser()
    results = results.parent if results.name == STUDY_FILE else results
    study = load(results)
    needed = {"posts.parquet", *(f"{name}.csv" for name in TERM_TABLES)}
    saved = folders.ours(results, KIND)
    if missing := sorted(needed - saved):
        raise TorhidError(
            f"{results / missing[0]} is missing or has been edited. Make the results again with "
            f"torhid expand --study {results} --out NEW, and share those."
        )
    # Without a description, a column of that name is the user's own.
    subtopic = ["subtopic"] * ("subtopics.csv" in study["files"])
    posts = (
        pl.scan_parquet(results / "posts.parquet", glob=False)
        .select("id", "score", *subtopic, found_by=_FOUND_BY)
        .collect()
    )
    terms = {f"{name}.csv": _terms(results / f"{name}.csv") for name in TERM_TABLES}
    tables = {"post-ids.csv": posts.with_columns(nameless(posts[name]) for name in subtopic), **terms}
    tables |= public_tables(results, saved, [term for table in terms.values() for term in table.to_series()])
    if tasks := [_labels(task) for task in ([labels] if isinstance(labels, str | PathLike) else labels)]:
        tables["labels.csv"] = pl.concat(tasks, how="diagonal")
    ids = [table["id"] for table in tables.values() if "id" in table.columns]
    every_id = pl.concat([*ids, pl.Series("id", list(study["labels"]), pl.String)]).unique(
        maintain_order=True
    )
    naming = [] if account_ids else every_id.filter(every_id.str.contains(NAMING_ID)).to_list()
    withheld = {post: f"withheld-{number}" for number, post in enumerate(naming, 1)}
    public = _public(study, withheld)
    with folders.new_set(folder, [*tables, STUDY_FILE], "shared files", public) as new:
        for name, table in tables.items():
            hidden = cs.by_name("id", require_all=False).replace(withheld)
            write_csv(table.with_columns(hidden), new / name)
    return _notices(every_id, public, account_ids)


def _terms(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path, infer_schema_length=None, schema_overrides={"keyword": pl.String}, glob=False)
    term, examples = pl.first(), cs.starts_with("example_")
    texts = table.select(term, pl.concat_list(examples.cast(pl.String)).list.drop_nulls())
    naming = term.str.contains("[@＠]") | term.is_in(pieces_of_names(dict(texts.iter_rows())))
    # A method's own columns of text may quote posts.
    facts = cs.by_name("score", "posts", "new_posts", "kept_posts", "authors", "first_day", "last_day")
    return table.filter(~naming).select(term, facts | cs.numeric() | cs.boolean())


def _labels(place: Place) -> pl.DataFrame:
    """List each answered item's outcome, and each annotator's answer under a number."""
    from torhid.labels import Task

    task = Task(place)
    votes = task.votes()
    outcomes = {
        item: label or "disputed"
        for item, label in sorted(task.outcomes().items())
        if task.scheme.unit == "post" or without_names(item) == item
    }
    answers = {
        f"annotator_{number}": [votes[item][name].label if name in votes[item] else None for item in outcomes]
        for number, name in enumerate(task.annotators, 1)
    }
    columns = {"id": list(outcomes), "label": list(outcomes.values()), **answers}
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).select(
        pl.lit(task.name).alias("task"), pl.lit(task.scheme.unit).alias("unit"), pl.all()
    )


def _public(study: dict[str, Any], withheld: dict[str, str]) -> dict[str, Any]:
    asked: dict[str, Any] = {name: list(map(without_names, study[name])) for name in QUERIES}
    asked["labels"] = {withheld.get(post, post): label for post, label in study["labels"].items()}
    redacted = study.get("redacted", False) or any(study[name] != each for name, each in asked.items())
    # A wording tells which post is meant as well as its id does.
    groups = [each | {"wordings": ""} if withheld else each for each in study["groups"].values()]
    redacted = redacted or groups != list(study["groups"].values())
    # Notices and the names of groups quote words of posts.
    numbered = {f"group {number}": each for number, each in enumerate(groups, 1)}
    return without_paths(study) | asked | {"groups": numbered, "notices": [], "redacted": redacted}


def _notices(ids: pl.Series, study: dict[str, Any], account_ids: bool) -> list[str]:
    notices = []
    if naming := ids.str.contains(NAMING_ID).sum():
        outcome = (
            "Whoever has them knows who posted."
            if account_ids
            else "They are withheld. If readers must look those posts up, ask for them with --account-ids."
        )
        notices.append(
            f"{naming:,} ids name their author's account, as those of Bluesky and Mastodon do. {outcome}"
        )
    if derived := ids.str.starts_with(DERIVED).sum():
        notices.append(
            f"{derived:,} ids were made by torhid, so only people with the same files can use them."
        )
    if study["redacted"]:
        notices.append("The study file hides accounts or posts of the run, so it cannot give the same posts.")
    if study["input"]["invented"]:
        notices.append("These posts are invented, and are evidence of nothing.")
    return notices
