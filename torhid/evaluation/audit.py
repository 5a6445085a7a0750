"""How good a dataset is, from people's labels on a stratified random sample."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from torhid import html_view
from torhid.archive.archive import to_pandas
from torhid.errors import TorhidError
from torhid.evaluation.audit_design import Design
from torhid.evaluation.audit_intervals import FIGURES, UNDEFINED, Cells, Interval, Values, in_words, interval
from torhid.evaluation.audit_paragraph import REBUILT, paragraph
from torhid.evaluation.audit_strata import FEWEST, NAMES
from torhid.labels import POSTS, UNSURE, Scheme, Task, posts
from torhid.labels.task_file import MAX_ITEMS, Place, check_size, exists
from torhid.query import QueryLike, parse
from torhid.tokens import Mask, Rows
from torhid.topic import FittedTopic, load

if TYPE_CHECKING:
    import pandas as pd

DATASET, SEED_ALONE = "dataset", "seed alone"
TITLES = dict(
    zip(FIGURES, ("Precision", "Precision of added posts", "Recall", "Gain over the seed"), strict=True)
)
#: What an unsure or disputed post counts as. NaN is half in an estimate, and the worse case in each limit.
UNSURE_AS = {"either": np.nan, "relevant": 1.0, "irrelevant": 0.0}
SMALLEST, USUAL = FEWEST * len(NAMES), 300
REMOVED = "removed"


class Audit:
    """Draw a sample of a topic's archive for people to label, and report what their labels show.

    Made again with the same topic it is the same audit, and every report reads the labels afresh.

    Parameters
    ----------
    task : str or path
        A name under ``data/labeled/``, or a folder. Pass `audit.task` to the `Labeller`.
    topic : Topic
        The dataset to judge. An audit refuses any other than the one that it sampled. If posts are
        removed from the archive, it goes on with the rest of that dataset.
    size : int, optional
        The number of posts to label: by default 300, or as many as the audit has. Raise it to add to them.
    keywords : query, list of queries, or mapping of name to either
        Keyword lists to compare with. Those given at the first draw get labels of their own, and so
        narrower intervals than any given later.
    about : str, optional
        The topic in words, for the annotators. The seed by default.
    unsure : {"either", "relevant", "irrelevant"}
        How unsure and disputed posts count. By default they are half in an estimate, irrelevant in the limit
        that this lowers and relevant in the limit that this raises.
    scheme : Scheme, optional
        One with a codebook of your own, which an audit remembers. Its labels are relevant and irrelevant.
    model : path, optional
        Saved results whose model scores the posts in place of the topic's. It reopens the audit of a dataset
        that an earlier torhid made.
    """

    def __init__(
        self,
        task: Place,
        topic: FittedTopic,
        size: int | None = None,
        *,
        keywords: QueryLike | Mapping[str, QueryLike] | None = None,
        about: str | None = None,
        unsure: str = "either",
        scheme: Scheme | None = None,
        random_state: int = 0,
        model: Place | None = None,
    ) -> None:
        earlier = Task(task) if exists(task) else None
        if earlier is not None and not earlier.is_audit:
            raise TorhidError(f"{earlier.name} is a labelling task, not an audit. Give the audit a new name.")
        if size is None:
            size = max(len(earlier.sample), SMALLEST) if earlier is not None and earlier.sample else USUAL
        scheme = scheme or (POSTS if earlier is None else earlier.scheme)
        _check(size, unsure, scheme)
        if model is not None:
            saved = load(model)
            topic = replace(topic, model=saved, scores=saved.scores(topic.archive))
        self.topic, self.unsure = topic, unsure
        archive = topic.archive
        lists = keywords if isinstance(keywords, Mapping) else {"keyword list": keywords} if keywords else {}
        if {DATASET, SEED_ALONE} & set(lists):
            raise TorhidError(f"A keyword list needs a name other than {DATASET!r} and {SEED_ALONE!r}.")
        self.keywords = {name: parse(query) for name, query in lists.items()}

        self._design = Design.of(topic, list(map(str, self.keywords.values())), random_state, earlier)
        self.design, self._strata = self._design.stored, self._design.strata
        self._selections: dict[str, Mask] = {DATASET: self._strata.kept, SEED_ALONE: self._strata.seeded}
        self._selections |= {name: archive.mask(query) for name, query in self.keywords.items()}

        about = about or (earlier.about if earlier is not None else self.design["seed"])
        self.task = Task.start(task, scheme, about, self.design, audit=True)
        self._design.keep_strata(self.task, archive)
        posts.remember(self.task, archive)
        self._rows = self.task.rows(archive) if self.task.sample else {}
        if size > len(self.task.sample):
            taken = posts.as_rows(self._rows)
            drawn = self._design.draw(archive, size - len(self.task.removed), taken)
            drawn = drawn[~np.isin(drawn, taken)]
            ids, texts = archive.read(["id", "text"], drawn)
            self.task.add(ids, texts)
            self._rows |= dict(zip(ids, drawn.tolist(), strict=True))

    def _rows_of(self, ids: Iterable[str]) -> Rows:
        if len(self._rows) != len(self.task):
            self._rows = self.task.rows(self.topic.archive)
        return np.array([self._rows[item] for item in ids], np.int64)

    def _answers(self) -> tuple[Rows, Values]:
        outcomes, worth = self.task.outcomes(), {"relevant": 1.0, "irrelevant": 0.0}
        answers = [worth.get(label or UNSURE, UNSURE_AS[self.unsure]) for label in outcomes.values()]
        return self._rows_of(outcomes), np.array(answers)

    @property
    def labelled(self) -> int:
        """The number of sampled posts that have an answer."""
        return len(self.task.outcomes())

    @property
    def removed(self) -> int:
        """The number of sampled posts that have since been removed from the archive. No figure uses them."""
        return len(self.task.removed)

    def report(self) -> pd.DataFrame:
        """Estimate each figure for the dataset, the seed alone and each keyword list.

        Returns
        -------
        DataFrame
            `selection`, `posts`, `figure`, `estimate`, and the 95% limits `low` and `high`. The figures are
            precision, added_precision (of the posts without the seed), recall (within the archive) and gain
            (relevant posts, as a multiple of the seed's). An estimate is NaN until its strata have labels.
            ``attrs["removed"]`` counts the sampled posts that were `removed`.
        """
        import pandas as pd

        answers, rows = self._answers(), []
        for name, selected in self._selections.items():
            cells = Cells.count(self._strata, selected, *answers)
            for figure in ("precision", "recall") if name == SEED_ALONE else FIGURES:
                if (found := interval(figure, cells)) is not UNDEFINED:
                    rows.append((name, int(selected.sum()), figure, *found))
        report = pd.DataFrame(rows, columns=["selection", "posts", "figure", *Interval._fields])
        report.attrs[REMOVED] = self.removed
        return report

    def sample(self) -> pd.DataFrame:
        """Return each drawn post's `id`, `stratum`, `label` and `weight`: how many posts it stands for.

        Weights are among the posts labelled so far. Annotators should not see this table before they finish.
        """
        outcomes = {item: label or "disputed" for item, label in self.task.outcomes().items()}
        items = self.task.items
        codes = self._strata.codes[self._rows_of(items)]
        labels = pl.Series(map(outcomes.get, items), dtype=pl.String)
        table = pl.DataFrame({"id": items, "stratum": np.array(NAMES)[codes], "label": labels})
        weight = pl.lit(self._strata.sizes[codes]) / pl.col("label").count().over("stratum")
        removed = pl.Series("id", sorted(self.task.removed), pl.String).to_frame()
        tables = [
            table.with_columns(weight=pl.when(labels.is_not_null()).then(weight)),
            removed.with_columns(stratum=pl.lit(REMOVED), label=pl.lit(REMOVED)),
        ]
        return to_pandas(pl.concat(tables, how="diagonal"))

    def strata(self) -> pd.DataFrame:
        """Return each stratum's size and range of scores, and the posts drawn and given each label.

        Posts that have been removed from the archive since the draw have the last row.
        """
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
        if self._design.removed or self.removed:
            gone = {"stratum": REMOVED, "posts": self._design.removed, "drawn": self.removed}
            table.append(gone | dict.fromkeys(counts, 0))
        return pd.DataFrame(table)

    def labels_needed(self, width: float, figure: str = "precision") -> int:
        """Say about how many posts to add to `size` for one of the dataset's intervals to be this wide.

        It supposes that the rest of the labels come in at the rates seen so far.
        """
        if figure not in FIGURES:
            raise TorhidError(f"There is no figure {figure!r}. Choose from {', '.join(FIGURES)}.")
        if not 0 < width < (np.inf if figure == "gain" else 1):
            raise TorhidError(f"A width runs from limit to limit (0.1 is about ±5 points), so not {width}.")
        cells = Cells.count(self._strata, self._strata.kept, *self._answers())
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
        if open_posts := len(self.task) - self.labelled:
            raise TorhidError(f"{open_posts:,} posts of the audit {self.task.name} are still to be labelled.")
        subjects = {DATASET: "the dataset", SEED_ALONE: "the seed alone"}
        subjects |= {name: f"the keyword query {query}" for name, query in self.keywords.items()}
        report = self.report().replace({"selection": subjects})
        return paragraph(self.topic, self.task, self._design, self.strata(), report, self.unsure)

    def table(self) -> pd.DataFrame:
        """Return the `report` as a reader would see it, with a row for each selection."""
        report = self.report()
        report["shown"] = [in_words(Interval(*row)) for row in report[list(Interval._fields)].to_numpy()]
        table = report.pivot(index="selection", columns="figure", values="shown")
        table = table.reindex(index=list(self._selections), columns=FIGURES).fillna("").rename(columns=TITLES)
        table.insert(0, "Posts", [f"{selected.sum():,}" for selected in self._selections.values()])
        return table.rename_axis(index=None, columns=None)

    def notes(self) -> list[str]:
        """Say how far the audit has come, and what a reader of its figures should know."""
        labels = list(self.task.outcomes().values())
        notes = [f"Audit {self.task.name}: {len(labels):,} of {len(self.task):,} sampled posts are labelled."]
        if self._design.removed:
            notes.append(
                f"Removed from the archive since the draw: {self._design.removed:,} in all, and "
                f"{self.removed:,} of the sampled posts. The figures are for the posts that remain."
            )
        if self._design.rebuilt:
            notes.append(REBUILT)
        if differing := int((self.topic.kept != self._strata.kept).sum()):
            notes.append(
                f"They judge the dataset that was sampled. Fitted again, the method decides otherwise on "
                f"{differing:,} posts."
            )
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
        return "\n".join([*self.notes(), *([self.table().to_string()] if self.labelled else [])])

    def _repr_html_(self) -> str:
        headline, *notes = self.notes()
        table = self.table().to_html(border=0) if self.labelled else ""
        return html_view.view(table, html_view.paragraphs([" ".join(notes)]), headline=headline)


def _check(size: int, unsure: str, scheme: Scheme) -> None:
    check_size(size)
    if size < SMALLEST:
        raise TorhidError(f"An audit needs at least {SMALLEST} labels to cover its strata; {USUAL} is usual.")
    if unsure not in UNSURE_AS:
        raise TorhidError(f"Unsure posts count as one of {', '.join(UNSURE_AS)}, not {unsure!r}.")
    if scheme.unit != "post" or set(scheme.names) != set(POSTS.names):
        raise TorhidError("An audit's scheme labels posts as relevant or irrelevant, and nothing else.")
