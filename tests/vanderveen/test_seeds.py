from dataclasses import replace
from unittest.mock import Mock

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import torhid
from torhid.experiments import Cache, set_up
from torhid.experiments.judges import JudgedTask
from torhid.experiments.vanderveen import run_auto, seeds, with_corpora


def test_more_corpora_bring_their_own_posts_and_their_stamp(tmp_path):
    with mpl.rc_context():
        experiment = set_up(
            pd.DataFrame({"text": ["#flood river"]}), "#flood", out=tmp_path, needs_labels=False
        )
    own, first, *_ = with_corpora(experiment, "sample")
    assert (len(own.archive), first.seed, first.on_topic.sum()) == (1, "#preterm", 1400)
    assert first.archive.invented
    assert experiment.invented


@pytest.mark.slow
def test_a_run_of_auto_serves_only_the_same_posts(tmp_path, monkeypatch):
    def posts(start):
        return torhid.sample().take(np.arange(start, 20_000, 20))

    monkeypatch.setattr(seeds, "expand", expand := Mock(wraps=torhid.expand))
    task, cache = JudgedTask.of("#preterm", posts(0), np.zeros(1_000, bool)), Cache(tmp_path)
    assert run_auto(task, cache, 0).terms[0] == "#preterm"
    assert run_auto(replace(task, archive=posts(0)), cache, 0).kept[task.seeded].all()
    assert expand.call_count == 1
    run_auto(replace(task, archive=posts(1)), cache, 0)
    assert expand.call_count == 2
