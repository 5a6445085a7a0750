"""An audit as a paragraph for a paper."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from torhid.errors import TorhidError
from torhid.evaluation.audit import DATASET, SEED_ALONE, in_words
from torhid.evaluation.audit_intervals import Interval
from torhid.labels import UNSURE, agreement
from torhid.labels.reliability import KRIPPENDORFF

if TYPE_CHECKING:
    from torhid.evaluation.audit import Audit

_PHRASES = {
    "precision": "precision was",
    "added_precision": "the precision of the posts without the seed was",
    "recall": "recall within the archive was",
    "gain": "the ratio of its relevant posts to the seed's was",
}


def paragraph(audit: Audit) -> str:
    """Say how the dataset was made, sampled and labelled, and what was found."""
    if open_posts := len(audit.task) - audit.labelled:
        raise TorhidError(f"{open_posts:,} posts of the audit {audit.task.name} are still to be labelled.")
    warning = [
        "These posts are invented, and what follows is evidence of nothing."
    ] * audit.topic.archive.invented
    return " ".join([*warning, *_dataset(audit), *_sampling(audit), *_labelling(audit), *_findings(audit)])


def _dataset(audit: Audit) -> Iterable[str]:
    topic, request = audit.topic, audit.topic.request
    yield (
        f"From an archive of {_count(len(topic.archive), 'post')} we selected {len(topic):,} with torhid "
        f"{version('torhid')} (method {topic.method}, seed {request.seed}, cut-off {topic.cutoff:g}, "
        f"random state {request.random_state}), of which {(topic.kept & topic.seeded).sum():,} matched the "
        "seed."
    )
    directions = {"excluded": request.exclude, "accepted": request.accept, "rejected": request.reject}
    done = [f"{verb} {query}" for verb, query in directions.items() if str(query)]
    done += [f"gave the method labels for {_count(len(request.labels), 'post')}"] * bool(request.labels)
    usual = asdict(type(topic.settings)())
    done += [
        f"set {name} to {value}" for name, value in asdict(topic.settings).items() if value != usual[name]
    ]
    if done:
        yield f"We {_listed(done)}."


def _sampling(audit: Audit) -> Iterable[str]:
    strata = audit.strata()
    parts = (f"{row.stratum}: {row.drawn:,} of {row.posts:,}" for row in strata.itertuples())
    yield (
        f"To evaluate this dataset (fingerprint {audit.design['dataset']}) we drew a random sample of "
        f"{_count(len(audit.task), 'post')} from the archive, stratified by the method's decision and score "
        f"({'; '.join(parts)})."
    )


def _labelling(audit: Audit) -> Iterable[str]:
    task = audit.task
    annotators = {name for votes in task.votes().values() for name in votes}
    yield (
        f"{_count(len(annotators), 'annotator')} labelled the posts as relevant or irrelevant to "
        f"“{task.about}”, in random order and without being shown the method's decision"
        f"{' or one another’s answers' if len(annotators) > 1 else ''}."
    )
    yield "These labels did not train the method."
    outcomes, disagreements = task.outcomes(), task.disagreements()
    for row in agreement(task).to_dict("records"):
        if row["measure"] == KRIPPENDORFF:
            alpha = "undefined" if np.isnan(row["value"]) else f"{row['value']:.2f}"
            settled = sum(outcomes[item] is not None for item in disagreements)
            yield (
                f"On the {_count(row['items'], 'post')} with two or more labels, {KRIPPENDORFF} was {alpha}; "
                f"the annotators disagreed on {len(disagreements):,}"
                f"{f' and settled {settled:,} of these' if disagreements else ''}."
            )
    if unsure := sum(label in (None, UNSURE) for label in outcomes.values()):
        either = "half relevant in the estimates, and as whichever label widened each interval"
        counted = either if audit.unsure == "either" else audit.unsure
        yield f"We counted the {_count(unsure, 'post')} left unsure or disputed as {counted}."


def _findings(audit: Audit) -> Iterable[str]:
    yield (
        "Estimates are weighted by stratum size, and 95% intervals (in parentheses) combine beta-binomial "
        "draws for each stratum, in an extension of the Clopper-Pearson interval."
    )
    subjects = {DATASET: "the dataset", SEED_ALONE: "the seed alone"}
    subjects |= {name: f"the keyword query {query}" for name, query in audit.keywords.items()}
    for name, rows in audit.report().groupby("selection", sort=False):
        figures = [
            f"{_PHRASES[figure]} {in_words(Interval(*found))}"
            for figure, *found in rows[["figure", *Interval._fields]].to_numpy()
            if not np.isnan(found[0])
        ]
        if figures:
            yield f"For {subjects[str(name)]} ({_count(rows['posts'].iloc[0], 'post')}), {_listed(figures)}."
    yield "Posts that never reached the archive are outside these figures."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(phrases: list[str]) -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} and {phrases[-1]}"
