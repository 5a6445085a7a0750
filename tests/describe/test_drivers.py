import polars as pl
import pytest

import torhid
from torhid.describe import selection
from torhid.repeats import families
from torhid.tokens import Tokens

PASTED = {"#wirealert", "#followme", "#likeforlike", "#bestdeal", "#shopnow", "#bigsale", "#clickhere"}


def of_kind(table, kind):
    return table[table["kind"] == kind].set_index("name")


def test_each_kind_of_repeat_is_counted(topic):
    kinds = of_kind(topic.drivers(), "kind of post")
    assert kinds["posts"].to_dict() == {"original": 600, "retweet": 40, "template": 60, "tag block": 80}
    assert kinds["distinct_posts"].to_dict() == {"original": 600, "retweet": 1, "template": 1, "tag block": 1}


def test_a_mention_in_a_template_is_one_voice(topic, posts):
    table = topic.drivers()
    mentions = of_kind(table, "mention")
    assert mentions.index[0] == "@town_hall"
    assert mentions.loc["@wire_desk", ["posts", "distinct_posts"]].tolist() == [60, 1]
    assert of_kind(table, "site")["posts"].to_dict() == {
        "gazette.example": posts["text"].str.contains("gazette").sum()
    }
    assert of_kind(table, "repeated text")["posts"].tolist() == [80, 60, 41]
    assert table.attrs["dominant"] == []


def test_an_account_that_wrote_most_of_the_seed_posts_is_named(posts):
    has_tag = pl.col("text").str.contains("#rivertownpets")
    posts = posts.with_columns(author=pl.when(has_tag).then(pl.lit("shelter")).otherwise("author"))
    tagged = len(posts.filter(has_tag))
    table = torhid.expand("#rivertownpets", posts, "seed", accept="#rivertown").drivers()
    assert table.attrs["dominant"] == [
        f"One account, shelter, wrote {tagged} of the {tagged} posts with the seed."
    ]


def test_a_dominant_template_is_told_of(posts):
    few = pl.concat([posts.head(40), posts.filter(planted="template")])
    note = torhid.expand("#rivertown", few, "seed").drivers().attrs["note"]
    assert note.startswith("One template makes 60 of the topic's 100 posts.")


def test_a_large_topic_is_described_from_a_stated_sample(topic, monkeypatch):
    monkeypatch.setattr(selection, "SAMPLE", 400)
    table = topic.drivers()
    assert "a random sample of 400 of its 780 posts" in table.attrs["note"]
    assert of_kind(table, "kind of post").at["original", "posts"] == pytest.approx(600, rel=0.1)


def test_an_idiom_is_no_template():
    def kinds(texts):
        return set(families(Tokens.of(pl.Series(texts)), pl.Series([None] * len(texts)))["kind"])

    things = ["bus", "school", "bridge", "park", "shop", "farm"]
    opening = [f"stay safe out there {thing} is {thing}" for thing in things]
    inside = [f"{thing} stay safe out there {thing} {thing}" for thing in things]
    assert kinds(opening) == {"template"} and kinds(opening + inside) == {"original"}


def test_pasted_hashtags_lead_no_list_and_make_no_community(topic):
    assert set(topic.hashtags["hashtag"][:3]) == {"#rivertownroads", "#rivertownhelps", "#rivertownpets"}
    assert PASTED.isdisjoint([*topic.hashtags["hashtag"], *topic.broader["hashtag"], *topic.network])
    assert "wire" not in " ".join(topic.keywords["keyword"])


def test_a_pasted_block_is_one_link_in_any_method_s_network(posts):
    graph = torhid.expand("#rivertown", posts, "cooccurrence").network
    assert graph.nodes["#bigsale"]["kept_posts"] > 50 and graph.nodes["#bigsale"]["distinct_posts"] == 1
    assert graph.edges["#rivertown", "#bigsale"]["weight"] == 1


def test_keywords_fill_a_network_of_few_hashtags(topic):
    roles = [role for _, role in topic.network.nodes(data="role")]
    assert roles.count("hashtag") < 5 and roles.count("hashtag") + roles.count("keyword") == 30
