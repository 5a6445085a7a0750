import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import torhid
from torhid import TorhidError, datasets

PLANTED = ["roads", "gifts", "pets"]


def agreement(subtopics):
    posts = subtopics.posts[subtopics.posts["planted"].isin(PLANTED)]
    return adjusted_mutual_info_score(posts["planted"], posts["subtopic"])


def number_of(subtopics, planted):
    name = subtopics.posts.loc[subtopics.posts["planted"] == planted, "subtopic"].mode()[0]
    return int(subtopics.table.set_index("subtopic").at[name, "number"])


def test_the_planted_subtopics_are_found_and_described(topic, subtopics):
    table = subtopics.table.set_index("number")
    assert agreement(subtopics) > 0.95
    assert table["posts"].is_monotonic_decreasing and table["posts"].sum() == len(topic)
    assert table["share"].sum() == pytest.approx(1)
    pets = table.loc[number_of(subtopics, "pets")]
    assert pets["hashtags"][0] == "#rivertownpets" and {"dog", "cat", "vet", "puppy", "paws"} & set(
        pets["words"]
    )
    assert len(pets["examples"]) == 3 and "#rivertown," not in ",".join(table["subtopic"]) + ","
    assert set(pets["examples"]) <= set(
        subtopics.posts.loc[subtopics.posts["subtopic"] == pets["subtopic"], "text"]
    )
    # The retweets all came at one time.
    assert table.at[number_of(subtopics, "retweet"), "peak"] == pd.Timestamp("2026-03-20", tz="UTC")


@pytest.mark.slow
def test_the_number_is_chosen_or_taken(topic):
    chosen = topic.subtopics().posts
    planted = chosen[chosen["planted"].isin(PLANTED)].groupby("subtopic")["planted"].nunique()
    assert 3 <= len(planted) <= 8 and (planted == 1).all()
    assert [len(topic.subtopics(count)) for count in (1, 2, 40)] == [1, 2, 40]
    for count in (0, 101, 2.5, True, "3"):
        with pytest.raises(TorhidError, match="whole number from 1 to 100"):
            topic.subtopics(count)


def test_posts_beyond_those_read_are_sorted_by_their_words(topic):
    sampled = topic.subtopics(3, read=150)
    assert agreement(sampled) > 0.9
    assert "of 150 different posts. The other 630" in sampled.note
    assert sampled.posts.loc[sampled.posts["planted"] == "retweet", "subtopic"].nunique() == 1


@pytest.mark.slow
def test_the_order_of_the_file_changes_nothing(posts, subtopics):
    again = torhid.expand("#rivertown", posts.reverse(), model=None).subtopics(3)
    pd.testing.assert_frame_equal(again.table, subtopics.table)


def test_a_new_name_shows_everywhere(subtopics):
    renamed = subtopics.rename({number_of(subtopics, "pets"): "Animals"})
    assert "Animals" in set(renamed.table["subtopic"]) & set(renamed.over_time()["series"])
    assert (renamed.posts["subtopic"] == "Animals").sum() == len(renamed["Animals"]) >= 195
    with pytest.raises(TorhidError, match="no two"):
        renamed.rename({1: "Animals", 2: "Animals"})
    with pytest.raises(TorhidError, match=r"no subtopic 'Plants'. They are: 1 "):
        renamed["Plants"]


@pytest.mark.parametrize("method", ["auto", "seed"])
@pytest.mark.slow
def test_an_excluded_subtopic_stays_out_of_a_rerun(posts, tmp_path, method):
    posts.write_parquet(tmp_path / "posts.parquet")
    settings = {"model": None} if method == "auto" else {}
    found = torhid.expand("#rivertown", tmp_path / "posts.parquet", method, **settings).subtopics(3)
    pets = found[number_of(found, "pets")]
    rest = found.exclude(pets.name)
    assert set(np.flatnonzero(~rest.topic.kept)) == set(pets.rows)
    assert list(rest.table["subtopic"]) == [each.name for each in found if each.name != pets.name]
    assert set(rest.topic.left_out()["reason"]) == {f"left out with the group: subtopic: {pets.name}"}
    assert rest.topic.groups.iloc[-1][["posts", "kept", "decided"]].tolist() == [len(pets), False, True]
    rest.topic.save(tmp_path / "out")
    assert (torhid.rerun(tmp_path / "out").kept == rest.topic.kept).all()
    assert torhid.load(tmp_path / "out").score(posts)["kept"].sum() == len(rest.topic)
    assert rest.topic.refine(groups={f"subtopic: {pets.name}": None}).kept.all()


def test_not_every_subtopic_can_be_excluded(subtopics):
    with pytest.raises(TorhidError, match="every post"):
        subtopics.exclude(1, 2, 3)


def test_a_subtopic_becomes_a_topic_with_terms_of_its_own(subtopics):
    number = number_of(subtopics, "pets")
    own = subtopics.explore(number)
    assert np.array_equal(np.flatnonzero(own.kept), subtopics[number].rows)
    assert list(own.hashtags["hashtag"]) == ["#rivertownpets"]
    assert "kennel" in set(own.keywords["keyword"]) and "bridge" not in set(own.keywords["keyword"])
    assert own.subtopics(2).table["posts"].sum() == len(own)


def test_subtopics_of_another_topic_are_refused(topic, subtopics):
    with pytest.raises(TorhidError, match=r"subtopics\.topic"):
        topic.describe(subtopics.exclude(1))


@pytest.mark.slow
def test_a_column_of_the_same_name_is_kept(posts):
    found = torhid.expand("#rivertown", posts.with_columns(subtopic=pl.lit("mine")), model=None).subtopics(2)
    assert set(found.posts["source_subtopic"]) == {"mine"} and found.posts["subtopic"].nunique() == 2


def test_the_network_links_the_seed_to_subtopics_and_those_to_their_terms(subtopics):
    graph = subtopics.network
    hubs = [name for name, role in graph.nodes(data="role") if role == "subtopic"]
    assert set(graph.successors("#rivertown")) == set(hubs) and len(hubs) == 3
    assert len(graph) > 15 and all(graph.out_degree(hub) >= 4 for hub in hubs)


GAUGES = [f"Gauge reading from the waterboard: st{number} at {number} cm #rivertown" for number in range(200)]


@pytest.mark.slow
def test_a_subtopic_that_is_one_template_is_named_by_it(posts):
    texts = pl.DataFrame({"text": [*posts["text"], *GAUGES]})
    found = torhid.expand("#rivertown", texts, model=None).subtopics(4).posts
    (name,) = set(found.loc[found["text"].isin(GAUGES), "subtopic"])
    assert "gauge" in name or "waterboard" in name


@pytest.mark.slow
def test_a_topic_that_is_one_template_is_left_whole():
    subtopics = torhid.expand("#rivertown", pl.DataFrame({"text": GAUGES})).subtopics()
    assert len(subtopics) == 1 and "No term sets any part of it apart" in subtopics.note


@pytest.mark.slow
def test_the_crises_are_told_apart(real_data):
    pool = datasets.load("timed-pool")
    rows = pool.archive.shuffled(np.flatnonzero(pool.labels["topics"].list.len() == 1), limit=2_000)
    posts = pool.archive.read(["id", "text"], rows).with_columns(
        pl.col("text") + " #all", event=pool.labels["topics"].list.first().gather(rows)
    )
    found = torhid.expand("#all", posts, "seed").subtopics().posts
    assert adjusted_mutual_info_score(found["event"], found["subtopic"]) > 0.8
