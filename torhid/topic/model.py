"""A fitted topic apart from its posts: it scores new posts, and is stored without pickle."""

from __future__ import annotations

import json
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from torhid import methods
from torhid.archive import Archive, Part
from torhid.archive.archive import to_pandas
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.methods.contract import GroupDecision, Method, Request, Scorer, Scores
from torhid.methods.matching import matched_terms
from torhid.query import Or, Query, parse
from torhid.reading import read
from torhid.tokens import Mask, Rows, Tokens
from torhid.topic.written import reasons_as_written

if TYPE_CHECKING:
    import pandas as pd

MODEL_FILE = "model.npz"
FORMAT_VERSION = 2
QUERIES = ("seed", "exclude", "accept", "reject")


def request_record(request: Request) -> dict[str, Any]:
    """Write a request as JSON values, under the names that `expand` takes."""
    queries = {name: getattr(request, name) for name in QUERIES}
    listed = {name: list(map(str, Or.members(q))) for name, q in queries.items()}
    groups = {
        name: {"kept": each.kept, "wordings": b64encode(each.packed).decode(), "with_seed": each.with_seed}
        for name, each in request.groups.items()
    }
    labels = dict(sorted(request.labels.items()))
    return {**listed, "labels": labels, "groups": groups, "random_state": request.random_state}


def recorded_decision(record: Mapping[str, Any]) -> GroupDecision:
    """Read a decision on a group as `request_record` wrote it."""
    wordings = np.frombuffer(b64decode(record["wordings"]), "<u8")
    return GroupDecision.of(bool(record["kept"]), wordings, bool(record.get("with_seed")))


@dataclass(frozen=True)
class Model:
    """A method's scorer under the user's directions. Get one from `torhid.load` or `Topic.model`."""

    method: str
    request: Request
    scorer: Scorer
    cutoff: float = 0.5

    def score(self, posts: Any) -> pd.DataFrame:
        """Judge posts without refitting.

        Parameters
        ----------
        posts : Archive, or anything that `torhid.read` takes

        Returns
        -------
        DataFrame
            Every post in its own order, with its `score`, `reason` and whether it is `kept`.
        """
        archive = posts if isinstance(posts, Archive) else read(posts)
        scores = self.scores(archive)
        judged = archive.map(self.table, archive.split_rows(np.arange(len(archive))), archive.split(scores))
        table = pl.concat(judged, how="diagonal_relaxed")
        return to_pandas(table.with_columns(kept=self.keeps(scores)))

    def undecided(self) -> Model:
        """Return this model without the decisions on groups."""
        return replace(self, request=replace(self.request, groups={}))

    def keeps(self, scores: Scores) -> Mask:
        """Say which scores make the cut-off."""
        return scores >= np.float32(self.cutoff)

    def scores(self, archive: Archive) -> Scores:
        """Score every post of an archive."""
        return np.concatenate(list(archive.map(self.score_part, title="Scoring")))

    def score_part(self, part: Part) -> Scores:
        """Score a part. Directions give exactly 0 or 1, so that no cut-off overrules them."""
        request, tokens = self.request, part.tokens
        scores = self.scorer.score(part).astype(np.float32)
        scores[Or.of([request.seed, request.accept]).mask(tokens)] = 1
        for name, members in self._groups(part, None, tokens).items():
            scores[members] = request.groups[name].kept
        scores[request.exclude.mask(tokens)] = 0
        if request.labels:
            labels = self._labels(part.read(["id"])["id"])
            scores[labels.is_not_null().to_numpy()] = labels.drop_nulls().to_numpy()
        return scores

    def table(self, part: Part, rows: Rows, scores: Scores) -> pl.DataFrame:
        """Return these rows with `score`, `reason` and `hashtags`. `scores` are the whole part's."""
        request, tokens, posts = self.request, part.tokens.take(rows), part.read(rows=rows)
        labels = self._labels(posts["id"])
        reasons: list[pl.Expr] = [
            pl.when(labels)
            .then(pl.lit("labelled relevant"))
            .when(~labels)
            .then(pl.lit("labelled irrelevant"))
        ]
        reasons.append(_matched("excluded", request.exclude, tokens))
        for name, members in self._groups(part, rows, tokens).items():
            decided_as = "taken in" if request.groups[name].kept else "left out"
            reasons.append(pl.when(pl.Series(members)).then(pl.lit(f"{decided_as} with the group: {name}")))
        reasons += [_matched("seed", request.seed, tokens), _matched("accepted", request.accept, tokens)]
        # A user's own columns of these names must not be lost.
        added = ["score", "reason", "kept", "hashtags"]
        posts = posts.rename(
            {name: free_name(name, posts.columns) for name in added if name in posts.columns}
        )
        first = ["id", "text", "created_at", "author", "score", "reason", "hashtags"]
        reason = pl.select(pl.coalesce(*reasons, pl.lit(self.scorer.explain(part, rows)))).to_series()
        return posts.with_columns(
            score=pl.Series(scores[rows]),
            reason=reasons_as_written(reason, posts["text"]),
            hashtags=tokens.hashtags(),
        ).select(*first, pl.exclude(first))

    def _groups(self, part: Part, rows: Rows | None, tokens: Tokens) -> dict[str, Mask]:
        """Say which of these rows, whose `tokens` are at hand, each decided group has."""
        if not self.request.groups:
            return {}
        wordings = pl.Series(part.wordings(rows))
        free = ~Or.of([self.request.seed, self.request.accept]).mask(tokens)
        return {
            name: wordings.is_in(pl.Series(each.wordings).implode()).to_numpy() & (free | each.with_seed)
            for name, each in self.request.groups.items()
        }

    def _labels(self, ids: pl.Series) -> pl.Series:
        labels = self.request.labels
        table = pl.DataFrame(list(labels.items()), {"id": pl.String, "label": pl.Boolean}, orient="row")
        return ids.to_frame().join(table, on="id", how="left", maintain_order="left")["label"]

    def write(self, path: Path) -> None:
        """Store the model as arrays and JSON."""
        state = self.scorer.state()
        arrays: dict[str, Any] = {
            name: value for name, value in state.items() if isinstance(value, np.ndarray)
        }
        header = {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "cutoff": self.cutoff,
            "request": request_record(self.request),
            "state": {name: value for name, value in state.items() if name not in arrays},
        }
        with replacing(path) as file:
            np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def _matched(reason: str, query: Query, tokens: Tokens) -> pl.Expr:
    terms = matched_terms(query, tokens).fill_null(str(query))
    return pl.when(pl.Series(query.mask(tokens))).then(pl.lit(f"{reason}: " + terms))


def free_name(name: str, taken: list[str]) -> str:
    """Rename a user's own column whose name is taken."""
    while name in taken:
        name = f"source_{name}"
    return name


def load(path: str | PathLike[str], method: Method[Any] | None = None) -> Model:
    """Open the model of a saved topic, to score new posts. Loading runs no code from the file.

    Parameters
    ----------
    path : path
        The folder given to `Topic.save`, or the ``model.npz`` in it.
    method : Method, optional
        The method that made it, if that was your own.
    """
    path = Path(path).expanduser()
    file = path / MODEL_FILE if path.is_dir() else path
    try:
        with np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop("header").tobytes())
        version = header["format_version"]
    except FileNotFoundError:
        raise TorhidError(f"There is no saved topic at {path}: {file.name} is missing.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise TorhidError(f"{file} is damaged, or is not a topic that torhid saved.") from None
    if version > FORMAT_VERSION:
        raise TorhidError(
            f"{file} was saved by a newer torhid (format {version}). Upgrade torhid to open it."
        )
    asked = header["request"]
    queries = {name: parse(asked[name]) for name in QUERIES}
    groups = {name: recorded_decision(each) for name, each in asked.get("groups", {}).items()}
    request = Request(**queries, labels=asked["labels"], random_state=asked["random_state"], groups=groups)
    # With too few seed posts, any method leaves the model of `seed`.
    maker = methods.recorded(header["method"], None if header["method"] == "seed" else method)
    scorer = maker.restore(header["state"] | arrays)
    return Model(header["method"], request, scorer, header["cutoff"])
