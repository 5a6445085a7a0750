from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from torhid import TorhidError
from torhid.copies import copy_keys
from torhid.experiments.cache import Cache
from torhid.experiments.figueiredo.hashtag_lists import read_lists
from torhid.experiments.figueiredo.holdout import Holdout
from torhid.experiments.figueiredo.verdicts import count_verdicts, judges_deviation, two_classes
from torhid.experiments.judges import JudgedTask
from torhid.plots.figueiredo import outcome_panels


@pytest.fixture
def task(archive):
    on_topic = np.arange(len(archive)) % 3 == 0
    return JudgedTask(
        archive, "#flood", "flood", archive.mask("#flood"), on_topic, np.ones(len(archive), bool)
    )


@pytest.mark.slow
def test_a_trial_trains_on_what_is_left_and_scores_the_test_posts(task, small, tmp_path):
    holdout = Holdout.of(task, Cache(tmp_path), 200)
    keys = copy_keys(task.archive.tokens())
    assert not set(keys[holdout.test]) & set(keys[holdout.rest])
    rule, (fitted,) = holdout.yardsticks(), holdout.classifiers(train_size=5000, **small)
    assert rule["rule_correct"] == pytest.approx(100 * (task.on_topic == task.seeded)[holdout.test].mean())
    assert rule["nothing_correct"] == pytest.approx(100 - 100 * task.on_topic[holdout.test].mean())
    assert fitted["train_size"] == len(holdout.rest) <= 700
    assert fitted["correct"] > rule["rule_correct"]
    assert fitted["correct"] + fitted["false_negative"] + fitted["false_positive"] == pytest.approx(100)


def test_a_trial_with_nothing_left_to_train_on_is_a_clear_error(task, tmp_path):
    with pytest.raises(TorhidError, match="too few"):
        Holdout.of(task, Cache(tmp_path), 900).classifiers()


def test_no_score_is_made_without_a_test_post_on_the_topic(task, tmp_path):
    assert len(Holdout.of(task, Cache(tmp_path), None).test) == 900 / 4
    with pytest.raises(TorhidError, match="None of the 225 labelled test posts"):
        Holdout.of(replace(task, on_topic=~task.judged), Cache(tmp_path), None)


def test_two_classes_count_a_general_hashtag_as_irrelevant(task):
    counts = two_classes(task, ["#river", "#news", "#recipe"])
    assert counts == {"relevant": 1, "irrelevant": 2, "of_which_neutral": 1, "unlabelled": 0}
    assert set(two_classes(task, []).values()) == {0}


def test_a_judge_with_few_answers_changes_neither_the_counts_nor_the_deviation(task):
    hashtags = ["#x", "#y", "#z"]
    verdicts = {
        "a": {"#x": "contextual", "#y": "relevant"},
        "b": {"#x": "neutral", "#y": "relevant"},
        "c": {"#y": "relevant"},
    }
    judged = replace(task, verdicts=verdicts, settled={"#x": "contextual"})
    assert count_verdicts(judged, hashtags) == {"relevant": 2, "neutral": 0, "irrelevant": 0, "unlabelled": 1}
    assert list(judges_deviation({judged: hashtags})) == pytest.approx([0.5**0.5, 0.5**0.5, 0])
    assert judges_deviation({task: hashtags}).isna().all()


def test_a_users_lists_are_read_as_typed(tmp_path):
    file = tmp_path / "lists.csv"
    file.write_text(
        "Seed;Hashtag\n#Flood;River\nflood; #river\nflood;#Flood\nflood;#Levee\nfire;\n", "utf-8-sig"
    )
    assert read_lists(file, ["#flood", "#fire"]) == {"#flood": ["#river", "#levee"], "#fire": []}
    with pytest.raises(TorhidError, match="no row for #storm"):
        read_lists(file, ["#storm"])
    with pytest.raises(TorhidError, match="no file"):
        read_lists(tmp_path / "other.csv", [])
    for content in ("a,b\n1,2\n", ""):
        file.write_text(content)
        with pytest.raises(TorhidError):
            read_lists(file, ["#flood"])


def test_a_bar_that_did_not_converge_is_drawn_whole():
    table = pd.DataFrame({"correct": [90, 40], "false_negative": [10, 5], "false_positive": [0, 55]})
    table = table.assign(converged=[True, False], f1=0.2, panel="a", bar=["x", "y"])
    figure = outcome_panels(table.assign(rule_correct=92, rule_f1=0.4, nothing_correct=88), "Title", "Label")
    pyplot.close(figure)
    assert figure.axes[0].get_ylim() == (0, 100)
    assert [bar.get_height() for bar in figure.axes[0].patches if bar.get_hatch()] == [40, 5, 55]
