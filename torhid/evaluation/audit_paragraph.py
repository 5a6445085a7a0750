"""An audit as a paragraph for a paper."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from torhid.evaluation.audit_design import Design
from torhid.evaluation.audit_intervals import Interval, in_words
from torhid.evaluation.audit_strata import BAND_ENDS, NAMES, NEAR, REST
from torhid.labels import UNSURE, Task, agreement
from torhid.labels.reliability import KRIPPENDORFF
from torhid.topic import FittedTopic
from torhid.topic.study import changed_settings

if TYPE_CHECKING:
    import pandas as pd

REBUILT = "The strata were rebuilt after the draw, from scores that differ slightly from those used for it."
_PHRASES = {
    "precision": "precision was",
    "added_precision": "the precision of the posts without the seed was",
    "recall": "recall within the archive was",
    "gain": "the ratio of its relevant posts to the seed's was",
}


def paragraph(
    topic: FittedTopic, task: Task, design: Design, strata: pd.DataFrame, report: pd.DataFrame, unsure: str
) -> str:
    """Say how the dataset was made, sampled and labelled, and what was found."""
    warning = ["These posts are invented, and what follows is evidence of nothing."] * topic.archive.invented
    making = [*_dataset(topic, design), *_sampling(task, design, strata)]
    return " ".join([*warning, *making, *_labelling(task), *_doubts(task, unsure), *_findings(report)])


def _dataset(topic: FittedTopic, design: Design) -> Iterable[str]:
    request, kept, seeded = topic.request, design.strata.kept, design.strata.seeded
    yield (
        f"From an archive of {_count(len(kept), 'post')} we selected {kept.sum():,} with torhid "
        f"{version('torhid')} (method {topic.method}, seed {topic.seed}, cut-off {topic.cutoff:g}, "
        f"random state {request.random_state}), of which {(kept & seeded).sum():,} matched the seed."
    )
    if topic.is_restored:
        yield "The selection was made by a model that an earlier release of torhid had fitted and saved."
    directions = {"excluded": request.exclude, "accepted": request.accept, "rejected": request.reject}
    done = [f"{verb} {query}" for verb, query in directions.items() if str(query)]
    done += [f"gave the method labels for {_count(len(request.labels), 'post')}"] * bool(request.labels)
    for verb, verdict in (("took in", True), ("left out", False)):
        if groups := sum(each.kept == verdict for each in request.groups.values()):
            done.append(f"{verb} {_count(groups, 'group')} of similar posts")
    done += [f"set {name} to {value}" for name, value in changed_settings(topic).items()]
    if done:
        yield f"We {_listed(done)}."


def _sampling(task: Task, design: Design, strata: pd.DataFrame) -> Iterable[str]:
    rows = strata[strata["stratum"].isin(NAMES)].itertuples()
    parts = (f"{row.stratum}: {row.drawn:,} of {row.posts:,}" for row in rows)
    yield (
        f"To evaluate this dataset (fingerprint {design.stored['dataset']}) we drew a random sample of "
        f"{_count(len(task), 'post')} from the archive, stratified by the method's decision and score "
        f"({'; '.join(parts)})."
    )
    if strata["stratum"].isin(NAMES[NEAR:REST]).any():
        yield (
            "Left-out posts were ranked by score, and the nearest, near and far ones end at about "
            f"{_listed([f'{end:g}' for end in BAND_ENDS])} times the dataset's size."
        )
    if design.removed:
        yield (
            f"These counts and all figures leave out {_count(design.removed, 'post')} removed from the "
            f"archive after the draw ({len(task.removed):,} of the {len(task.sample):,} drawn)."
        )
    if design.rebuilt:
        yield REBUILT


def _labelling(task: Task) -> Iterable[str]:
    shares = sorted(Counter(name for votes in task.votes().values() for name in votes).values(), reverse=True)
    yield (
        f"{_who_labelled(shares, len(task))} as relevant or irrelevant to “{task.about}”, in random order "
        f"and without being shown the method's decision{' or one another’s answers' * (len(shares) > 1)}."
    )
    yield "These labels did not train the method."
    alphas = [row for row in agreement(task).to_dict("records") if row["measure"] == KRIPPENDORFF]
    for row in alphas:
        alpha = "undefined" if np.isnan(row["value"]) else f"{row['value']:.2f}"
        yield (
            f"On the {_count(row['items'], 'post')} with two or more labels, {KRIPPENDORFF} was {alpha}; "
            f"the annotators disagreed on {_disputes(task)}."
        )
    if len(shares) > 1 and not alphas:
        yield "No post had two labels, so agreement was not measured."


def _who_labelled(shares: list[int], posts: int) -> str:
    if set(shares) == {posts}:
        who = "One annotator" if len(shares) == 1 else f"{len(shares)} annotators each"
        return f"{who} labelled all {posts:,} posts"
    first = f"all {posts:,}" if shares[0] == posts else f"{shares[0]:,} of the {posts:,}"
    others = [f"another {share:,}" for share in shares[1:]]
    return _listed([f"One annotator labelled {first} posts", *others]) + " of them"


def _disputes(task: Task) -> str:
    outcomes = task.outcomes()
    ends = [outcomes[item] for item in task.disagreements()]
    unsure, still_open = ends.count(UNSURE), ends.count(None)
    counts = {
        "settled {:,} with a label": len(ends) - unsure - still_open,
        "settled {:,} as unsure": unsure,
        "left {:,} open": still_open,
    }
    fates = [words.format(count) for words, count in counts.items() if count]
    return f"{len(ends):,}" + (f", of which they {_listed(fates)}" if fates else "")


def _doubts(task: Task, unsure: str) -> Iterable[str]:
    labels = list(task.outcomes().values())
    kinds = [kind for kind, label in (("unsure", UNSURE), ("disputed", None)) if label in labels]
    if kinds:
        either = "half relevant in the estimates, and as whichever label widened each interval"
        posts = _count(labels.count(UNSURE) + labels.count(None), "post")
        counted = either if unsure == "either" else unsure
        yield f"We counted the {posts} left {' or '.join(kinds)} as {counted}."


def _findings(report: pd.DataFrame) -> Iterable[str]:
    yield (
        "Estimates are weighted by stratum size, and 95% intervals (in parentheses) combine beta-binomial "
        "draws for each stratum, in an extension of the Clopper-Pearson interval. Their limits are rounded "
        "outward."
    )
    for subject, rows in report.groupby("selection", sort=False):
        figures = [
            f"{_PHRASES[figure]} {in_words(Interval(*found))}"
            for figure, *found in rows[["figure", *Interval._fields]].to_numpy()
            if not np.isnan(found[0])
        ]
        if figures:
            yield f"For {subject} ({_count(rows['posts'].iloc[0], 'post')}), {_listed(figures)}."
    yield "Posts that never reached the archive are outside these figures."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(phrases: list[str]) -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} and {phrases[-1]}"
