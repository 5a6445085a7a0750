import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import torhid
from torhid import Archive, TorhidError
from torhid.evaluation.polarity import balance
from torhid.experiments.figueiredo import rivalry
from torhid.labels import Label, Scheme, draw_posts
from torhid.plots.sentiment import balance_panels, plot_cloud

SEEDS = ["#XboxE3", "#PlayStationE3"]
LIVE = [["2018-06-10", "2018-06-12"], ["2018-06-12", "2018-06-13"]]
LAST = ["2018-06-14", "2018-06-16"]


@pytest.fixture(scope="module")
def sample():
    return torhid.sample()


@pytest.fixture(scope="module")
def windows(sample):
    return rivalry.windows(sample, SEEDS, LIVE, LAST, [["#E32018", "Gaming"], []])


def test_each_rival_has_its_own_live_window_and_the_shared_last_one(sample, windows):
    assert [window.name for window in windows] == ["live", "last day"] * 2
    spans = [LIVE[0], LAST, LIVE[1], LAST]
    assert [window.posts.digest() for window in windows] == [sample.between(*s).digest() for s in spans]
    assert [len(window.posts) for window in rivalry.windows(sample, SEEDS, None, None, None)] == [20_000] * 2


def test_removed_hashtags_are_not_searched_and_the_rivals_posts_stay_out(sample, windows):
    xbox = windows[0]
    topic = torhid.expand(xbox.seed, xbox.posts, "cooccurrence", hashtags=30)
    assert set(topic.hashtags["hashtag"]) - set(xbox.hashtags(topic)) == {
        "#playstatione3",
        "#e32018",
        "#gaming",
    }
    found = rivalry.subset(sample, xbox.search(["#XboxE3", "#Halo"], 50))
    assert 50 < len(found) <= 100
    assert found.count("#PlayStationE3") == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seeds": "#XboxE3"}, "two rivals"),
        ({"seeds": ["#XboxE3", "#xboxe3"]}, "two rivals"),
        ({"seeds": ["#XboxE3", "#absent"]}, "No post has #absent"),
        ({"live": LAST}, "for each of the two seeds"),
        ({"last": "2018-06-14"}, "one .since, until. pair"),
        ({"remove": ["#E3", "#gaming"]}, "a list of hashtags for each"),
        ({"last": ["2019-01-01", "2019-01-02"]}, "No post is found for #XboxE3, last day"),
    ],
)
def test_bad_parameters_are_named(sample, change, message):
    with pytest.raises(TorhidError, match=message):
        rivalry.windows(sample, **{"seeds": SEEDS, "live": LIVE, "last": LAST, "remove": None} | change)


def test_a_cloud_shows_no_handle_and_nothing_of_a_single_post():
    texts = [f"the trailer of @ann_b and @cy_d, take{number}" for number in range(4)]
    texts += [f"#ann_b #trailer cut{number}" for number in range(3)]
    texts += ["my secret"] + [f"RT @fan{number}: my secret" for number in range(5)]
    posts = Archive.of(pl.DataFrame({"text": texts}).with_row_index("id"))
    assert rivalry.cloud_words(posts).to_numpy().tolist() == [["trailer", 4], ["#trailer", 3]]


def test_the_extremes_need_enough_opinions_and_are_not_the_seeds(windows):
    groups = {"xboxe3": [1] * 9, "e32018": [-1] * 9, "rare": [1, 0, 0], "up": [1, 1, -1], "down": [1, -2, -1]}
    scored = pd.DataFrame(
        [([tag], score) for tag in groups for score in groups[tag]], columns=["hashtags", "score"]
    )
    found = rivalry.extremes(scored, windows[0], 3)
    assert found[["role", "term"]].to_numpy().tolist() == [["best", "#up"], ["worst", "#down"]]
    assert rivalry.extremes(scored, windows[0], 50).empty


def test_a_users_own_labels_replace_the_corpus_labels(tmp_path, sample):
    scheme = Scheme(
        "How does it feel?", (Label("Positive", "1"), Label("Negative", "2"), Label("Angry", "3"))
    )
    task = draw_posts(tmp_path / "feelings", sample, "games", 3, scheme=scheme)
    one, two, three = task.sample
    task.log("ana").record_all([(one, "Positive", ""), (two, "Negative", "")])
    corpus = torhid.datasets.sample_corpus()
    assert rivalry.people_scores(sample, corpus, tmp_path / "feelings").to_dict() == {one: 1, two: -1}

    task.log("ana").record_all([(three, "Angry", "")])
    with pytest.raises(TorhidError, match="positive, neutral, negative"):
        rivalry.people_scores(sample, corpus, tmp_path / "feelings")


@pytest.mark.parametrize(("of_posts", "widths"), [(False, [0.75, 0.25]), (True, [0.25, 0.5, 0.25])])
def test_bars_split_the_scores_or_the_posts(of_posts, widths):
    table = balance(pd.DataFrame({"judge": "bing", "seed": "#a", "score": [3, 0, 0, -1]}), ["judge", "seed"])
    figure = balance_panels(table, ["seed"], of_posts=of_posts)
    pyplot.close(figure)
    assert [bar.get_width() for bar in figure.axes[0].patches] == widths


def test_the_same_words_give_the_same_cloud():
    one, other = (plot_cloud({"tea": 5, "#toast": 3}, Figure().add_subplot()).images[0] for _ in range(2))
    assert one.get_array().min() < 255
    assert (one.get_array() == other.get_array()).all()
