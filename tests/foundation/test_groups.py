"""Decisions on groups, for every method."""

import numpy as np
import pytest
from foundation.test_every_method import SMALL

import torhid
from torhid import TorhidError, methods
from torhid.topic.study import save_study

pytestmark = pytest.mark.slow
SETTINGS = SMALL | {"auto": {"shortlist": 600}}


@pytest.fixture(scope="module")
def archive():
    sample = torhid.sample()
    return sample.take(sample.shuffled()[:4000])


@pytest.fixture(scope="module", params=[name for name in methods.NAMES if name != "seed"])
def topic(request, archive):
    return torhid.expand("#preterm", archive, request.param, **SETTINGS.get(request.param, {}))


def members(topic, name):
    mask = np.zeros(len(topic.archive), bool)
    mask[list(topic.archive.rows_of(topic.group_posts(name)["id"]).values())] = True
    return mask


def first_kept(topic):
    return topic.groups.query("kept")["group"].iloc[0]


def test_the_kept_groups_hold_each_added_post_once(topic):
    table = topic.groups
    masks = np.array([members(topic, name) for name in table["group"]])
    assert masks.sum(axis=1).tolist() == table["posts"].tolist() and masks.sum(axis=0).max() == 1
    assert masks[table["kept"]].any(axis=0)[topic.kept & ~topic.seeded].all()
    assert not masks[:, topic.seeded].any() and not masks[~table["kept"]][:, topic.kept].any()
    for row in table.itertuples():
        assert row.examples and set(row.examples) <= set(topic.group_posts(row.group)["text"])


def test_a_decision_flips_just_the_groups_posts_and_undoing_it_restores_the_topic(topic):
    for row in topic.groups.drop_duplicates("kept").itertuples():
        own, decided = members(topic, row.group), topic.refine(groups={row.group: not row.kept})
        assert (decided.kept == np.where(own, not row.kept, topic.kept)).all()
        assert set(decided.groups["group"]) == set(topic.groups["group"])
        last = decided.groups.iloc[-1]
        assert (last["group"], last["decided"], last["kept"]) == (row.group, True, not row.kept)
        assert decided.group_posts(row.group)["reason"].str.endswith(f"the group: {row.group}").all()
        assert (decided.refine(groups={row.group: None}).scores == topic.scores).all()


def test_a_decision_survives_refits_a_rerun_and_the_saved_model(topic, archive, tmp_path):
    name = first_kept(topic)
    own, labelled = members(topic, name), topic.left_out(1)["id"][0]
    later = topic.refine(groups={name: False}).refine(accept="#cerebralpalsy")
    later = later.refine(exclude="#giveaway", labels={labelled: True})
    assert not later.kept[own & ~archive.mask("#cerebralpalsy")].any()
    assert later.study["groups"][name]["kept"] is False
    again = torhid.rerun(save_study(later, tmp_path), archive)
    assert again.request == later.request and (again.kept == later.kept).all()
    later.model.write(tmp_path / "model.npz")
    assert torhid.load(tmp_path).score(archive)["kept"].tolist() == later.kept.tolist()


def test_names_from_an_earlier_table_stay_good(topic):
    name = first_kept(topic)
    own = members(topic, name)
    later = topic.refine(reject="#nicu").with_cutoff(0.9)
    assert (members(later, name) == own).all()
    assert later.refine(groups={name: True}).kept[own].all()
    assert (members(topic.with_cutoff(1), name) == own).all()


def test_a_label_and_an_exclusion_overrule_a_group(archive):
    topic = torhid.expand("#preterm", archive, "cooccurrence")
    name = first_kept(topic)
    post = topic.group_posts(name)["id"][0]
    assert post in set(topic.refine(groups={name: False}, labels={post: True}).posts["id"])
    word = name.split(",")[0]
    assert not topic.refine(groups={name: True}, exclude=word).kept[archive.mask(word)].any()


def test_expand_takes_names_and_an_unknown_one_lists_the_groups(archive):
    topic = torhid.expand("#preterm", archive, "cooccurrence")
    name = first_kept(topic)
    decided = torhid.expand("#preterm", archive, "cooccurrence", groups={name: False})
    assert len(decided) == len(topic) - members(topic, name).sum()
    with pytest.raises(TorhidError, match=f"no group 'soup'. Its groups are: .*{name}"):
        topic.refine(groups={"soup": False})
    with pytest.raises(TorhidError, match="must be True or False"):
        topic.refine(groups={name: "no"})
