"""What an experiment is scored by: labels of posts and of terms, from a task or a column of the file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import multimode
from typing import Self

import numpy as np
import pandas as pd
import polars as pl

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.evaluation.scoring import UNLABELLED, judge_terms, post_scores, reach
from torhid.labels import TERMS, UNSURE, Task
from torhid.labels.columns import ROW, labelled_cells
from torhid.labels.scheme import spelling
from torhid.tokens import Mask, Rows

_YES = ("1", "yes", "true", "relevant", "on-topic", "on topic")
_NO = ("0", "no", "false", "irrelevant", "off-topic", "off topic")
#: The name of the stand-in judge in `JudgedTask.judge`.
BY_POSTS = "labels of posts"


@dataclass(frozen=True, eq=False)
class JudgedTask:
    """A seed, and what is known about its topic.

    Attributes
    ----------
    seeded, on_topic, judged : ndarray
        For each row of the archive: whether it matches the seed, is labelled on topic, and has a label.
    verdicts : mapping
        Each judge's verdict on each term, where terms were labelled.
    settled : mapping
        The verdicts that judges agreed on after they had disagreed.
    """

    archive: Archive
    seed: str
    event: str
    seeded: Mask
    on_topic: Mask
    judged: Mask
    verdicts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    settled: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, seed: str, archive: Archive, on_topic: Mask, judged: Mask | None = None) -> Self:
        """Make the task of a seed whose posts all have labels, or those that are `judged`."""
        known = np.ones(len(archive), bool) if judged is None else judged
        return cls(archive, seed, seed, archive.mask(seed), on_topic, known)

    def score(self, kept: Mask) -> dict[str, float]:
        """Score a dataset on the posts that have labels. See `post_scores`."""
        return post_scores(kept, self.on_topic, self.seeded, self._labelled())

    def reach(self, terms: Iterable[str]) -> float:
        """Return the share of the on-topic posts without the seed that these terms find."""
        return reach(self.archive, terms, self.on_topic, self.seeded)

    def labelled_rows(
        self, among: Mask | bool = True, size: int | None = None, random_state: int = 0
    ) -> Rows:
        """Draw up to `size` of the posts that have labels, in a seeded order."""
        return self.archive.shuffled(np.flatnonzero(self._labelled() & among), random_state)[:size]

    def _labelled(self) -> Mask:
        if not self.judged.any():
            raise TorhidError(f"No post is labelled for {self.seed}. Add a task of posts to `labels`.")
        return self.judged

    def verdict(self, terms: Iterable[str]) -> pd.Series[str]:
        """Return one verdict for each term, by term.

        It is the judges' settled verdict, or else their commonest, and ``unlabelled`` in a tie. For a term
        that no one has judged, `judge_terms` stands in.
        """
        table = judge_terms(self.archive, terms, self.on_topic, self.judged).set_index("term")
        verdicts = table["verdict"].copy()
        for term in table.index:
            if votes := multimode(said[term] for said in self.verdicts.values() if term in said):
                verdicts[term] = self.settled.get(term, UNLABELLED if len(votes) > 1 else votes[0])
        return verdicts

    def judge(self, terms: Iterable[str]) -> pd.DataFrame:
        """Return a row of `term`, `judge` and `verdict` for each term and judge, to compare the judges.

        Where a term was settled, or a judge gave no answer, the common `verdict` stands in.
        """
        names = list(terms)
        rows = [
            (term, judge, self.settled.get(term) or said.get(term, common))
            for term, common in zip(names, self.verdict(names), strict=True)
            for judge, said in (self.verdicts or {BY_POSTS: {}}).items()
        ]
        return pd.DataFrame(rows, columns=["term", "judge", "verdict"])

    def with_task(self, labelled: Task) -> JudgedTask:
        """Add the labels of a labelling task, of posts or of terms."""
        if labelled.is_audit:
            raise TorhidError(
                f"{labelled.name} is an audit, drawn unevenly from one dataset, so scores on it would be "
                "biased. Label a random sample in the labelling notebook."
            )
        if not labelled.outcomes():
            raise TorhidError(f"No one has labelled anything in {labelled.name} yet.")
        if labelled.scheme.unit == "term":
            return self._with_terms(labelled)
        settled = labelled.settled(self.archive)
        said: list[str | None] = [None] * len(self.archive)
        for post, row in self.archive.rows_of(settled).items():
            said[row] = spelling(settled[post])
        advice = "Label the posts as relevant or irrelevant."
        return self._with_posts(labelled.name, pl.Series(said, dtype=pl.String), advice)

    def with_column(self, spec: str) -> JudgedTask:
        """Add the labels in a column of the posts: ``"relevant"``, or ``"event is flood"`` for one value."""
        column, value = column_and_value(spec)
        said = pl.Series(label_column(self.archive, column), dtype=pl.String).replace(UNSURE, None)
        if value is not None:
            if value not in said:
                values = ", ".join(said.drop_nulls().unique(maintain_order=True).head(10))
                raise TorhidError(f"The column {column} never says {value!r}. It holds: {values}.")
            said = (said == value).cast(pl.String)
        return self._with_posts(column, said, f'Say which value is on topic, as in "{column} is VALUE".')

    def _with_posts(self, name: str, said: pl.Series, advice: str) -> JudgedTask:
        if unknown := set(said.drop_nulls()) - {*_YES, *_NO}:
            raise TorhidError(f"{name} has the label {min(unknown)!r}, which is neither yes nor no. {advice}")
        judged, on_topic = said.is_not_null().to_numpy(), said.is_in(_YES).fill_null(False).to_numpy()
        if len(rows := np.flatnonzero(judged & self.judged & (on_topic != self.on_topic))):
            post = self.archive.read(["id"], rows[:1]).item()
            raise TorhidError(f"{name} and your other labels disagree on post {post}. Use one of them.")
        return replace(self, on_topic=self.on_topic | on_topic, judged=self.judged | judged)

    def _with_terms(self, labelled: Task) -> JudgedTask:
        if unknown := [name for name in labelled.scheme.names if spelling(name) not in TERMS.names]:
            raise TorhidError(
                f"{labelled.name} has the label {unknown[0]!r}, and the experiments know only "
                f"{', '.join(TERMS.names)}. Label the terms with those."
            )
        verdicts = {judge: dict(said) for judge, said in self.verdicts.items()}
        for term, votes in labelled.votes().items():
            for judge, decision in votes.items():
                if decision.label != UNSURE:
                    verdicts.setdefault(judge, {})[term] = spelling(decision.label)
        agreed, disputed = labelled.settled(skip_disputed=True), labelled.disagreements()
        settled = {term: spelling(label) for term, label in agreed.items() if term in disputed}
        return replace(self, verdicts=verdicts, settled={**self.settled, **settled})


def column_and_value(spec: str) -> tuple[str, str | None]:
    """Split ``"event is flood"``. A bare column has no value."""
    column, _, value = spec.partition(" is ")
    return column.strip(), spelling(value) or None


def label_column(archive: Archive, column: str) -> list[str | None]:
    """Return what a column of the user's file says of each post, in lower case, or None if it is empty."""
    cells: list[str | None] = [None] * len(archive)
    for row, cell in labelled_cells(archive, [column]).select(ROW, column).iter_rows():
        cells[row] = spelling(cell)
    return cells
