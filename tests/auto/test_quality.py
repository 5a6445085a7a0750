"""Quality on real corpora. Each bound is a little under the measured figure, and fails without some stage."""

from functools import cache

import numpy as np
import pytest

import torhid
from torhid import datasets
from torhid.archive import Archive
from torhid.experiments import benchmark

pytestmark = [pytest.mark.usefixtures("real_data"), pytest.mark.slow]

load = cache(datasets.load)


def trial(pool, seed):
    return next(each for each in benchmark.trials(load(pool)) if each.seed == seed)


def scores(pool, seed, **settings):
    own = trial(pool, seed)
    return own.score(own.run(**settings).kept)


@pytest.mark.parametrize(
    ("pool", "seed", "f1", "precision"),
    [
        ("causes", "#climate", 0.72, 0.85),
        ("causes", "#prolifeyouth", 0.7, 0.7),
        ("finance", "#oott", 0.55, 0.5),
        ("candidates", "#trump", 0.9, 0.9),
        ("commodities", "corn", 0.62, 0.65),
        ("timed-pool", "#yycflood", 0.9, 0.85),
        ("timed-pool", "#temblorgt", 0.9, 0.85),
        ("nfl", "#chiefskingdom", 0.6, 0.5),
    ],
)
def test_a_topic_is_found(pool, seed, f1, precision):
    found = scores(pool, seed)
    assert found["f1"] > f1 and found["precision"] > precision


@pytest.mark.parametrize(
    ("pool", "seed", "without"),
    [
        ("causes", "#climate", {"model": None}),
        ("candidates", "#rubio", {"spellings": 0, "model": None}),
        ("timed-pool", "#pabloph", {"use_times": False}),
        ("timed-pool", "#frankenstorm", {"words_share": 0}),
        ("nfl", "#chiefskingdom", {"caution": 0, "rivalry": 0}),
    ],
)
def test_each_stage_pays_its_way(pool, seed, without):
    assert scores(pool, seed)["f1"] > scores(pool, seed, **without)["f1"] + 0.04


def test_rival_terms_keep_one_typhoon_from_another():
    pool = load("timed-pool")
    topic = torhid.expand("#haiyan", pool.archive, use_times=False, words_share=0)
    blind = torhid.expand("#haiyan", pool.archive, use_times=False, words_share=0, rivalry=0)
    other = pool.on_topic("2012_Typhoon_Pablo")
    assert topic.kept[pool.on_topic("2013_Typhoon_Yolanda")].mean() > 0.7
    assert topic.kept[other].sum() < 0.7 * blind.kept[other].sum()


def test_answers_improve_a_theme():
    own = trial("issues", "#prolife")
    topic = own.run()
    alone, decided, answered = (
        own.score(each.kept)["f1"] for each in (topic, own.decided(topic), own.answered(topic))
    )
    assert decided > alone + 0.05 and answered > max(alone + 0.1, 0.8)


def test_a_language_that_the_model_lacks_goes_by_words_and_says_so():
    own = trial("timed-pool", "#temblorcr")
    topic = own.run()
    assert np.array_equal(topic.scores, own.run(model=None).scores)
    assert any("language" in notice for notice in topic.notices)


def test_the_narrow_reading_is_the_default_and_the_wide_one_is_one_decision_away():
    archive = load("health-news").archive
    topic = torhid.expand(
        'preterm OR preemie OR preemies OR "premature birth" OR "premature babies"', archive
    )
    pregnancy = archive.mask("pregnancy")
    assert topic.kept[pregnancy].mean() < 0.05 and not topic.kept[archive.mask("adhd") & ~topic.seeded].any()
    wider = topic.groups["group"][0]
    assert wider.startswith("wider topic") and any("wider topic" in notice for notice in topic.notices)
    wide = topic.refine(groups={wider: True})
    assert wide.kept[pregnancy].mean() > 0.2 and not any("wider topic" in notice for notice in wide.notices)


def test_everyday_posts_do_not_turn_a_candidate_into_the_whole_debate():
    debate = load("gop-debate").archive
    mixed = Archive([*debate.parts, *load("background").take(np.arange(30_000)).archive.parts])
    assert len(torhid.expand("#trump", mixed)) < 1.6 * len(torhid.expand("#trump", debate))


def test_the_terms_describe_the_topic(real_data):
    topic = torhid.expand("#yycflood", next((real_data / "crisislex").glob("*Alberta*")))
    relations = topic.hashtags.set_index("hashtag")["relation"]
    assert "#abflood" in relations.index[:3] and relations["#abflood"] == "same topic"
    assert "narrower" not in {relations.get("#canada"), relations.get("#news")}
    assert {"calgary", "flood", "alberta"} <= set(topic.keywords["keyword"][:10])
    assert "#gopdebates" in set(torhid.expand("#GOPDebate", load("gop-debate").archive).hashtags["hashtag"])
