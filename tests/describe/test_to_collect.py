import math

import numpy as np
import pytest

import torhid
from torhid import datasets
from torhid.evaluation.scoring import judge_terms
from torhid.query import parse


@pytest.mark.slow
def test_a_generic_tag_is_told_apart_with_no_other_posts(posts):
    topic = torhid.expand("#rivertown", posts)
    table = topic.to_collect().set_index("term")
    assert table.at["#news", "advice"] == "too general" and table.at["#rivertownpets", "advice"] == "collect"
    assert list(topic.broader["hashtag"]) == ["#news"] and "untested" in table.attrs["note"]


def test_the_query_is_wider_than_the_seed_and_marked_untested(topic):
    query = topic.query()
    assert not query.tested and math.isnan(query.precision)
    assert query.text.startswith("#rivertown OR ") and "#rivertownpets" in query.text
    assert len(topic.query(40).text) <= 40
    assert topic.refine(exclude="#bigsale").query().text.endswith(" -#bigsale")
    assert topic.archive.count(parse(query.text)) == query.posts


def test_beside_other_posts_specificity_is_measured():
    topic = torhid.expand("#preterm", torhid.sample(), "cooccurrence")
    table = topic.to_collect().set_index("term")
    assert table["specificity"].to_dict() == topic.hashtags.set_index("hashtag")["kept_share"].to_dict()
    assert topic.query().tested


@pytest.mark.slow
def test_the_hashtags_of_a_crisis_s_seed_posts_beat_the_commonest(real_data):
    pool, verdicts = datasets.load("timed-pool"), {"auto": [], "cooccurrence": []}
    for task in pool.tasks[:8]:
        posts = pool.archive.take(np.flatnonzero(pool.archive.mask(task.seed)))
        for method, own in verdicts.items():
            listed = torhid.expand(task.seed, posts, method, hashtags=15).hashtags["hashtag"]
            own += list(judge_terms(pool.archive, listed, pool.on_topic(task.event))["verdict"] == "relevant")
    assert np.mean(verdicts["auto"]) > np.mean(verdicts["cooccurrence"]) + 0.1
