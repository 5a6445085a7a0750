"""What each stage of `auto` is worth, and how it does on a corpus that did not choose its main constants.

    python benchmarks/auto_constants.py

Each task's sample is drawn and read once. Each of `GRID`'s constants is then tried at its three values, the
others staying at their defaults. A corpus is then scored with the values that did best on the others.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from torhid import datasets
from torhid.experiments import benchmark
from torhid.methods.auto.core import Core
from torhid.methods.auto.groundwork import Groundwork
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import Request
from torhid.query import parse
from torhid.topic.model import Model

#: The pools, under the corpus that each is made from.
CORPORA = {
    "debate": ["issues", "candidates"],
    "stance": ["causes"],
    "finance": ["finance"],
    "reuters": ["commodities"],
    "crisislex": ["timed-pool", "text-pool"],
}
GRID = {
    "meaning_needed": (0.4, 0.44, 0.48),
    "whitening": (0.25, 0.5, 1),
    "rivalry": (0.5, 0.8, 1.1),
    "plateau_share": (0.55, 0.65, 0.75),
    "least_agreement": (0.55, 0.7, 0.8),
    "evidence_needed": (0.64, 0.72, 0.8),
}
WITHOUT = {
    "spellings": {"spellings": 0},
    "meaning": {"model": None},
    "smoothing": {"smoothing": 0},
    "rival terms": {"rivalry": 0},
    "the narrow reading": {"widest": 1e9},
    "words": {"words_share": 0},
    "times": {"use_times": False},
}
# Changing one of these changes what is drawn or read.
_EARLY = {"spellings", "model"}


def lay(trial: benchmark.Trial, settings: AutoSettings) -> Groundwork:
    core = Core.find(Request(parse(trial.seed)), trial.archive, settings.open_model(), settings)
    return Groundwork.lay(trial.archive, core, settings)


def scores(pool: str, variants: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for trial in benchmark.trials(datasets.load(pool)):
        work = lay(trial, AutoSettings())
        for name, changes in variants.items():
            settings = AutoSettings(**changes)
            changed = lay(trial, settings) if _EARLY & changes.keys() else replace(work, settings=settings)
            model = Model("auto", work.core.request, changed.scorer)
            yield {"pool": pool, "variant": name, **trial.score(model.keeps(model.scores(trial.archive)))}


def main() -> None:
    defaults = AutoSettings()
    tried = {
        (name, value): "all stages" if value == getattr(defaults, name) else f"{name}={value}"
        for name, values in GRID.items()
        for value in values
    }
    variants = {"all stages": {}} | {f"without {stage}": changes for stage, changes in WITHOUT.items()}
    variants |= {label: {name: value} for (name, value), label in tried.items() if label != "all stages"}
    pools = [pool for own in CORPORA.values() for pool in own]
    table = pd.DataFrame(row for pool in pools for row in scores(pool, variants))
    f1 = table.pivot_table("f1", "variant", "pool", sort=False)
    print(f1.round(3).to_string(), flush=True)

    held_out = []
    for corpus, own in CORPORA.items():
        elsewhere = f1.drop(columns=own).mean(axis=1)
        best = {name: max(GRID[name], key=lambda value: elsewhere[tried[name, value]]) for name in GRID}
        print(f"Chosen without {corpus}: {best}")
        held_out += [row for pool in own for row in scores(pool, {"held out": best})]
    print(pd.DataFrame(held_out).groupby("pool", sort=False)[["precision", "f1"]].mean().round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
