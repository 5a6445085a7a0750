"""How good a dataset is, from people's labels on a stratified random sample."""

from __future__ import annotations

import html
from bisect import bisect_left
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from torhid.archive.archive import to_pandas
from torhid.errors import TorhidError
from torhid.evaluation.audit_intervals import FIGURES, UNDEFINED, Cells, Interval, Values, interval
from torhid.evaluation.audit_strata import FEWEST, NAMES, Strata
from torhid.labels import POSTS, UNSURE, Scheme, Task
from torhid.labels.task import MAX_ITEMS, TASK_FILE, Place, check_size, locate
from torhid.query import QueryLike, parse
from torhid.tokens import Mask, Rows
from torhid.topic import Topic

if TYPE_CHECKING:
    import pandas as pd

DATASET, SEED_ALONE = "dataset", "seed alone"
TITLES = dict(
    zip(FIGURES, ("Precision", "Precision of added posts", "Recall", "Gain over the seed"), strict=True)
)
#: What an unsure or disputed post counts as. NaN is half in an estimate, and the worse case in each limit.
UNSURE_AS = {"either": np.nan, "relevant": 1.0, "irrelevant": 0.0}
SMALLEST = FEWEST * len(NAMES)
_CHANGES = {
    "archive": "the archive has other posts",
    "seed": "the seed is different",
    "method": "the method is different",
    "training_labels": "the model has learnt from other labels",
    "dataset": "other posts are kept",
    "strata": "the posts' scores are different",
    "random_state": "the audit's random_state is different",
}


class Audit:
    """Draw a sample of a topic's archive for people to label, and report what their labels show.

    Made again with the same topic it is the same audit, and every report reads the labels afresh.

    Parameters
    ----------
    task : str or path
        A name under ``data/labeled/``, or a folder. Pass `audit.task` to the `Labeller`.
    topic : Topic
        The dataset to judge. An audit refuses any other than the one that it sampled.
    size : int
        The number of posts to label. Raise it later to add to the same audit.
    keywords : query, list of queries, or mapping of name to either
        Keyword lists to compare with. Those given at the first draw get labels of their own, and so
        narrower intervals than any given later.
    about : str, optional
        The topic in words, for the annotators. The seed by default.
    unsure : {"either", "relevant", "irrelevant"}
        How unsure and disputed posts count. By default they are half in an estimate, irrelevant in the limit
        that this lowers and relevant in the limit that this raises.
    scheme : Scheme
        One with a codebook of your own. Its labels are relevant and irrelevant.
    """

    def __init__(
        self,
        task: Place,
        topic: Topic,
        size: int = 300,
        *,
        keywords: QueryLike | Mapping[str, QueryLike] | None = None,
        about: str | None = None,
        unsure: str = "either",
        scheme: Scheme = POSTS,
        random_state: int = 0,
    ) -> None:
        _check(size, unsure, scheme)
        self.topic, self.unsure = topic, unsure
        archive = topic.archive
        lists = keywords if isinstance(keywords, Mapping) else {"keyword list": keywords} if keywords else {}
        if {DATASET, SEED_ALONE} & set(lists):
            raise TorhidError(f"A keyword list needs a name other than {DATASET!r} and {SEED_ALONE!r}.")
        self.keywords = {name: parse(query) for name, query in lists.items()}
        self._selections: dict[str, Mask] = {DATASET: topic.kept, SEED_ALONE: topic.seeded}
        self._selections |= {name: archive.mask(query) for name, query in self.keywords.items()}

        earlier = Task(task) if (locate(task) / TASK_FILE).exists() else None
        if earlier is not None and not earlier.is_audit:
            raise TorhidError(f"{earlier.name} is a labelling task, not an audit. Give the audit a new name.")
        stored = earlier.definition["design"] if earlier is not None else {}
        listed = stored.get("keywords", [str(query) for query in self.keywords.values()])
        in_a_list = archive.mask(listed) if listed else np.zeros(len(archive), bool)
        self._strata = Strata.of(topic.scores, topic.kept, topic.seeded, in_a_list)
        self.design = self._describe(listed, random_state)
        if changed := [
            words for part, words in _CHANGES.items() if stored and stored[part] != self.design[part]
        ]:
            raise TorhidError(
                f"The audit {locate(task).name} sampled another dataset ({stored['seed']} by "
                f"{stored['method']}, {stored['dataset']}): {changed[0]}. Make that topic again, from its "
                "study.json if you saved one, or give this one an audit under a new name."
            )
        about = about or (earlier.about if earlier is not None else self.design["seed"])
        self.task = Task.start(task, scheme, about, self.design, audit=True)
        if size > len(self.task):
            # Each dataset gets a draw of its own. Else a model refitted on one audit's posts would meet them
            # again in the next.
            state = xxh3_64_intdigest(f"{self.design['dataset']}/{random_state}".encode())
            self.task.add(*archive.read(["id", "text"], self._strata.draw(archive.hashes, size, state)))
        self._rows: dict[str, int] = {}

    def _describe(self, listed: list[str], random_state: int) -> dict[str, Any]:
        topic, digest = self.topic, self.topic.archive.digest
        return {
            "archive": digest(),
            "seed": str(topic.request.seed),
            "method": topic.method,
            "training_labels": len(topic.request.labels),
            "dataset": digest(topic.kept),
            "strata": {
                name: digest(rows) for name, rows in zip(NAMES, self._strata.rows, strict=True) if len(rows)
            },
            "keywords": listed,
            "random_state": random_state,
        }

    def _rows_of(self, ids: Mapping[str, object]) -> Rows:
        if len(self._rows) != len(self.task):
            self._rows = dict(zip(self.task.sample, self.task.rows(self.topic.archive).tolist(), strict=True))
        return np.array([self._rows[item] for item in ids], np.int64)

    def _answers(self) -> tuple[Rows, Values]:
        outcomes, worth = self.task.outcomes(), {"relevant": 1.0, "irrelevant": 0.0}
        answers = [worth.get(label or UNSURE, UNSURE_AS[self.unsure]) for label in outcomes.values()]
        return self._rows_of(outcomes), np.array(answers)

    @property
    def labelled(self) -> int:
        """The number of sampled posts that have an answer."""
        return len(self.task.outcomes())

    def report(self) -> pd.DataFrame:
        """Estimate each figure for the dataset, the seed alone and each keyword list.

        Returns
        -------
        DataFrame
            `selection`, `posts`, `figure`, `estimate`, and the 95% limits `low` and `high`. The figures are
            precision, added_precision (of the posts without the seed), recall (within the archive) and gain
            (relevant posts, as a multiple of the seed's). An estimate is NaN until its strata have labels.
        """
        import pandas as pd

        answers, rows = self._answers(), []
        for name, selected in self._selections.items():
            cells = Cells.count(self._strata, selected, *answers)
            for figure in ("precision", "recall") if name == SEED_ALONE else FIGURES:
                if (found := interval(figure, cells)) is not UNDEFINED:
                    rows.append((name, int(selected.sum()), figure, *found))
        return pd.DataFrame(rows, columns=["selection", "posts", "figure", *Interval._fields])

    def sample(self) -> pd.DataFrame:
        """Return each drawn post's `id`, `stratum`, `label` and `weight`: how many posts it stands for.

        Weights are among the posts labelled so far. Annotators should not see this table before they finish.
        """
        outcomes = {item: label or "disputed" for item, label in self.task.outcomes().items()}
        codes = self._strata.codes[self._rows_of(self.task.sample)]
        labels = pl.Series(map(outcomes.get, self.task.sample), dtype=pl.String)
        table = pl.DataFrame(
            {"id": list(self.task.sample), "stratum": np.array(NAMES)[codes], "label": labels}
        )
        weight = pl.lit(self._strata.sizes[codes]) / pl.col("label").count().over("stratum")
        return to_pandas(table.with_columns(weight=pl.when(labels.is_not_null()).then(weight)))

    def strata(self) -> pd.DataFrame:
        """Return each stratum's size and range of scores, and the posts drawn and given each label."""
        import pandas as pd

        sample, table = self.sample(), []
        for name, rows in zip(NAMES, self._strata.rows, strict=True):
            if len(rows):
                labels, scores = sample["label"][sample["stratum"] == name], self.topic.scores[rows]
                facts = {"posts": len(rows), "lowest_score": scores.min(), "highest_score": scores.max()}
                counts = {
                    each: (labels == each).sum() for each in ("relevant", "irrelevant", UNSURE, "disputed")
                }
                table.append({"stratum": name, **facts, "drawn": len(labels), **counts})
        return pd.DataFrame(table)

    def labels_needed(self, width: float, figure: str = "precision") -> int:
        """Say about how many posts to add to `size` for one of the dataset's intervals to be this wide.

        It supposes that the rest of the labels come in at the rates seen so far.
        """
        if figure not in FIGURES:
            raise TorhidError(f"There is no figure {figure!r}. Choose from {', '.join(FIGURES)}.")
        if not 0 < width < (np.inf if figure == "gain" else 1):
            raise TorhidError(f"A width runs from limit to limit (0.1 is about ±5 points), so not {width}.")
        cells = Cells.count(self._strata, self.topic.kept, *self._answers())
        if np.isnan(interval(figure, cells).estimate):
            raise TorhidError(
                f"There are too few labels to estimate {figure}. Label more of the sample first."
            )

        def suffices(size: int) -> bool:
            _, low, high = interval(figure, cells.projected(self._strata.allocate(size)))
            return high - low <= width

        most = min(len(self.topic.archive), MAX_ITEMS)
        if not suffices(most):
            advice = "Settle the unsure and disputed posts, or ask" if cells.unsure.any() else "Ask"
            raise TorhidError(
                f"Even {most:,} labels would not narrow {figure} to {width}. {advice} for less."
            )
        return bisect_left(range(len(self.task), most), True, key=suffices)

    def methods(self) -> str:
        """Write a paragraph for a paper's methods section, from this audit's own facts."""
        from torhid.evaluation.audit_paragraph import paragraph

        return paragraph(self)

    def _table(self) -> pd.DataFrame:
        report = self.report()
        report["shown"] = [in_words(Interval(*row)) for row in report[list(Interval._fields)].to_numpy()]
        table = report.pivot(index="selection", columns="figure", values="shown")
        table = table.reindex(index=list(self._selections), columns=FIGURES).fillna("").rename(columns=TITLES)
        table.insert(0, "Posts", [f"{selected.sum():,}" for selected in self._selections.values()])
        return table.rename_axis(index=None, columns=None)

    def _notes(self) -> list[str]:
        labels = list(self.task.outcomes().values())
        notes = [f"Audit {self.task.name}: {len(labels):,} of {len(self.task):,} sampled posts are labelled."]
        if self.topic.archive.invented:
            notes.append("These posts are invented, and the figures are evidence of nothing.")
        if labels:
            notes.append("In brackets are 95% intervals. Recall is within the archive.")
        if 0 < len(labels) < len(self.task):
            notes.append("The figures are provisional until every post is labelled.")
        if UNSURE in labels or None in labels:
            counted = "half, and widen the intervals" if self.unsure == "either" else self.unsure
            notes.append(
                f"{labels.count(UNSURE):,} unsure and {labels.count(None):,} disputed count as {counted}."
            )
        return notes

    def __repr__(self) -> str:
        return "\n".join([*self._notes(), *([self._table().to_string()] if self.labelled else [])])

    def _repr_html_(self) -> str:
        headline, *notes = map(html.escape, self._notes())
        table = self._table().to_html(border=0) if self.labelled else ""
        body = f"<p><b>{headline}</b></p>{table}<p>{' '.join(notes)}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def in_words(found: Interval) -> str:
    """Write an estimate and its limits. The limits are rounded outward, so that they never claim too much.

    >>> in_words(Interval(0.904, 0.847, 0.951))
    '0.90 (0.84 to 0.96)'
    """
    if np.isnan(found.estimate):
        return "too few labels"
    low, high = np.floor(round(found.low * 100, 6)) / 100, np.ceil(round(found.high * 100, 6)) / 100
    return f"{found.estimate:.2f} ({low:.2f} {f'to {high:.2f}' if np.isfinite(high) else 'or more'})"


def _check(size: int, unsure: str, scheme: Scheme) -> None:
    check_size(size)
    if size < SMALLEST:
        raise TorhidError(f"An audit needs at least {SMALLEST} labels to cover its strata; 300 is usual.")
    if unsure not in UNSURE_AS:
        raise TorhidError(f"Unsure posts count as one of {', '.join(UNSURE_AS)}, not {unsure!r}.")
    if scheme.unit != "post" or set(scheme.names) != set(POSTS.names):
        raise TorhidError("An audit's scheme labels posts as relevant or irrelevant, and nothing else.")
