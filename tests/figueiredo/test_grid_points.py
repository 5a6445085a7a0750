from dataclasses import replace

import numpy as np
import pytest

from torhid import TorhidError
from torhid.copies import copy_keys
from torhid.experiments.cache import Cache
from torhid.experiments.figueiredo.hashtag_lists import read_lists
from torhid.experiments.figueiredo.holdout import Holdout
from torhid.experiments.figueiredo.verdicts import count_verdicts, two_classes
from torhid.experiments.judges import JudgedTask


@pytest.fixture
def task(archive):
    on_topic = np.arange(len(archive)) % 3 == 0
    return JudgedTask(
        archive, "#flood", "flood", archive.mask("#flood"), on_topic, np.ones(len(archive), bool)
    )


def test_a_trial_trains_on_what_is_left_and_scores_the_test_posts(task, small, tmp_path):
    holdout = Holdout.of(task, Cache(tmp_path), 200)
    keys = copy_keys(task.archive.tokens())
    assert not set(keys[holdout.test]) & set(keys[holdout.rest])
    rule, (fitted,) = holdout.has_the_seed(), holdout.classifiers(train_size=5000, **small)
    assert rule["false_negative"] == pytest.approx(100 * (task.on_topic & ~task.seeded)[holdout.test].mean())
    assert (rule["false_positive"], rule["precision"]) == (0, 1)
    assert fitted["train_size"] == len(holdout.rest) <= 700
    assert fitted["correct"] > rule["correct"]
    assert fitted["correct"] + fitted["false_negative"] + fitted["false_positive"] == pytest.approx(100)


def test_a_trial_with_nothing_left_to_train_on_is_a_clear_error(task, tmp_path):
    with pytest.raises(TorhidError, match="too few"):
        Holdout.of(task, Cache(tmp_path), 900).classifiers()


def test_two_classes_count_a_general_hashtag_as_irrelevant(task):
    counts = two_classes(task, ["#river", "#news", "#recipe"])
    assert counts == {"relevant": 1, "irrelevant": 2, "of_which_neutral": 1, "unlabelled": 0}
    assert set(two_classes(task, []).values()) == {0}


def test_judges_are_counted_apart_and_averaged(task):
    judged = replace(task, verdicts={"a": {"#x": "contextual", "#y": "relevant"}, "b": {"#x": "neutral"}})
    assert count_verdicts(judged, ["#x", "#y"]).to_numpy().tolist() == [[1, 1, 0, 0, 0], [1, 0, 1, 0, 0]]
    assert two_classes(judged, ["#x", "#y"])["relevant"] == 1.5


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
