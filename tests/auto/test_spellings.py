"""The seed's spellings: all of them for `search`, and those of the same topic for `auto`."""

import itertools

import numpy as np
import polars as pl
import pytest

import torhid


def searched(seed, texts):
    topic = torhid.expand(seed, pl.DataFrame({"text": texts}), "search")
    assert topic.search_posts == len(topic)
    return [text for text, kept in zip(texts, topic.kept, strict=True) if kept]


@pytest.mark.parametrize(
    ("seed", "found", "missed"),
    [
        (
            "#guncontrol",
            [
                "#GunControl",
                "guncontrol now",
                "gun control",
                "Gun-control laws",
                "@gun_control",
                "gun controls",
            ],
            ["control gun", "#guncontrolnow", "a gun"],
        ),
        ('"gun control"', ["gun control", "#guncontrol"], ["gun laws control"]),
        ("#floods", ["#floods", "a flood", "#flood"], ["flooding"]),
        ("#lacmegantic", ["#lacmegantic", "#LacMégantic", "à Lac-Mégantic"], ["le lac"]),
        ("#地震", ["#地震", "今日は地震です"], ["今日は晴れ"]),
        ("#flood -#ad", ["#flood", "floods"], ["floods #ad", "#flood #ad"]),
        ("#flood #river", ["#flood #river", "rivers flood"], ["flood", "river"]),
    ],
)
def test_the_plain_search_finds_the_seeds_letters_however_they_are_written(seed, found, missed):
    assert searched(seed, [*found, *missed]) == found


def sentences(*parts):
    return [" ".join(words) for words in itertools.product(*parts)]


@pytest.fixture(scope="module")
def posts():
    plays = ["won the match after a late goal", "need a better goalkeeper", "lost at home on penalties"]
    when = [
        "today",
        "again this season",
        "in the cup",
        "says the coach",
        "before a full stadium",
        "last night",
    ]
    texts = {
        "tag": sentences(["Our team", "The boys"], plays, when, ["#wolves"]),
        "longer tag": sentences(["Our side"], plays, when, ["#wolvesfc"]),
        "word": sentences(
            ["Wild wolves", "Grey wolves"],
            ["hunt elk in the forest", "raise their pups in a den", "are protected by wildlife law"],
            ["in winter", "biologists find", "in the national park"],
        ),
        "everyday": torhid.sample().to_polars()["text"].head(600).to_list(),
    }
    return pl.DataFrame(
        [(kind, text) for kind, own in texts.items() for text in own], ["kind", "text"], orient="row"
    )


@pytest.mark.slow
def test_a_spelling_is_taken_only_if_its_posts_are_of_the_same_topic(posts):
    topic = torhid.expand("#wolves", posts)
    kept = {kind: topic.kept[(posts["kind"] == kind).to_numpy()].mean() for kind in ("longer tag", "word")}
    assert kept == {"longer tag": 1, "word": 0}
    assert "the seed, written as #wolvesfc" in set(topic.posts["reason"])
    assert topic.hashtags.set_index("hashtag").at["#wolvesfc", "relation"] == "same topic"
    assert not topic.refine(reject="#wolvesfc").posts["reason"].str.contains("wolvesfc").any()


@pytest.mark.slow
def test_a_hashtag_and_its_word_give_nearly_the_same_posts():
    tag, word = (torhid.expand(seed, torhid.sample()).kept for seed in ("#preterm", "preterm"))
    assert np.sum(tag & word) > 0.95 * np.sum(tag | word)


@pytest.mark.slow
def test_a_hashtag_in_one_post_is_enough_if_its_word_is_common():
    posts = (
        torhid.sample().to_polars().with_columns(pl.col("text").str.replace_all("(?i)#preterm", "preterm"))
    )
    posts[0, "text"] = "Born at 28 weeks, and doing well #preterm"
    topic = torhid.expand("#preterm", posts.select("id", "text"))
    assert topic.seeded.sum() == 1 and len(topic) > 1.5 * topic.search_posts


def test_a_decision_on_a_bare_handle_moves_no_other_post_without_words():
    texts = ["#flood here", "the flood came", "@flood", "@someone", "https://example.org/a"]
    topic = torhid.expand("#flood", pl.DataFrame({"text": texts}), "search")
    decided = topic.refine(groups=dict.fromkeys(topic.groups["group"], True))
    assert decided.kept.tolist() == [True, True, True, False, False]
