"""How often an audit's 95% intervals hold the truth, with the crowd's labels answering for the annotator.

Run ``python benchmarks/audit_coverage.py``. It ends with an error if a target is missed.
"""

import argparse

import numpy as np
import polars as pl

import torhid
from torhid import datasets
from torhid.evaluation.audit_intervals import Cells, interval
from torhid.evaluation.audit_strata import Strata
from torhid.evaluation.scoring import post_scores
from torhid.progress import track

#: Fewer random draws behind each limit than an audit uses. That adds noise to the limits, and no bias.
LIMIT_DRAWS = 2_000
OVERALL, EVERY_TASK, PRECISION_WIDTH = 0.93, 0.88, 0.15
FIGURES = {
    "Precision": ("dataset", "precision"),
    "Recall": ("dataset", "recall"),
    "Precision of the added posts": ("dataset", "added_precision"),
    "Gain over the seed": ("dataset", "gain"),
    "Seed alone: precision": ("seed", "precision"),
    "Seed alone: recall": ("seed", "recall"),
    "Keyword list given afterwards: precision": ("list", "precision"),
    "Keyword list given afterwards: recall": ("list", "recall"),
}


def simulate(topic, on_topic, labels, draws):
    """Yield the outcome of each figure in each of `draws` audits of a topic."""
    archive, seeded = topic.archive, topic.seeded
    keyword_list = torhid.expand(topic.request.seed, archive, "cooccurrence").kept
    selections = {"dataset": topic.kept, "seed": seeded, "list": keyword_list}
    truth = {
        name: post_scores(mask, on_topic, seeded) | {"gain": on_topic[mask].sum() / on_topic[seeded].sum()}
        for name, mask in selections.items()
    }
    strata = Strata.of(topic.scores, topic.kept, seeded, np.zeros(len(archive), bool))
    for draw in range(draws):
        rows = strata.draw(archive.hashes, labels, draw)
        cells = {
            name: Cells.count(strata, mask, rows, on_topic[rows] * 1.0) for name, mask in selections.items()
        }
        for title, (name, figure) in FIGURES.items():
            true = truth[name][figure]
            if not np.isnan(true):
                estimate, low, high = interval(figure, cells[name], LIMIT_DRAWS)
                covered = bool(low - 1e-9 <= true <= high + 1e-9)
                yield {
                    "figure": title,
                    "covered": covered,
                    "width": high - low,
                    "error": abs(estimate - true),
                }


def summarise(outcomes):
    """Give each figure's coverage, over all tasks and on its worst, and its median width and error."""
    return (
        outcomes.with_columns(on_task=pl.col("covered").mean().over("figure", "seed"))
        .group_by("figure", maintain_order=True)
        .agg(
            pl.col("covered").mean(),
            pl.col("on_task").min(),
            pl.col("width", "error").fill_nan(None).median(),
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pool", default="timed-pool", choices=datasets.NAMES)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument("--draws", type=int, default=200)
    asked = parser.parse_args()
    corpus = datasets.load(asked.pool)
    outcomes = []
    for task in track(corpus.tasks, "Auditing", unit="task"):
        topic = torhid.expand(task.seed, corpus.archive, asked.method)
        audits = simulate(topic, corpus.on_topic(task.event), asked.labels, asked.draws)
        outcomes += [outcome | {"seed": task.seed} for outcome in audits]
    table = summarise(pl.DataFrame(outcomes))
    print(
        f"{asked.method} on {asked.pool}: {len(corpus.tasks)} tasks, {asked.draws} draws of {asked.labels}.\n"
    )
    print("| Figure | Coverage | On the worst task | Median width | Median error |\n|---|---|---|---|---|")
    missed = []
    for figure, covered, worst, width, error in table.iter_rows():
        print(f"| {figure} | {covered:.1%} | {worst:.1%} | {width:.3f} | {error:.3f} |")
        if covered < OVERALL or worst < EVERY_TASK or (figure == "Precision" and width > PRECISION_WIDTH):
            missed.append(figure)
    if missed:
        raise SystemExit(f"Targets missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
