"""Notebooks 14 to 20 on a student's file: the Alberta floods beside the Singapore haze."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest
from matplotlib import pyplot

import torhid
from torhid import TorhidError, datasets, labels

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
# Fewer training posts than the thesis's, to be quick.
FLOOD = {"posts": "flood.csv", "seeds": ["#yycflood"], "settings": {"train_size": 3000, "passes": 1}}

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("study")]


@pytest.fixture
def flood(real_data):
    """Write the file, and label a task of 200 posts as the crowd did."""
    alberta, singapore = (
        pd.read_csv(next(real_data.glob(f"crisislex/2013_{name}_*")), dtype=str)
        for name in ("Alberta", "Singapore")
    )
    posts = pd.concat(
        table.iloc[:, :3].set_axis(["id", "text", "label"], axis=1) for table in (alberta, singapore)
    )
    posts = posts.assign(id=posts["id"].str.strip("'")).drop_duplicates("id").set_index("id")
    posts.to_csv("flood.csv")
    task = labels.draw_posts("posts", torhid.read("flood.csv"), "#yycflood", 200)
    said = posts["label"].eq("on-topic").map({True: "relevant", False: "irrelevant"})
    task.log("crowd").record_all([(post, said[post], "") for post in task.items])


def run(number, **parameters):
    names = {}
    for cell in nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            names |= parameters if "parameters" in cell.metadata.get("tags", ()) else {}
            pyplot.close("all")
    return names


def test_a_hashtag_with_too_few_labels_is_not_irrelevant(flood):
    few, every = (
        run(14, **FLOOD, labels=given, values=[15])["results"].iloc[0]
        for given in ("posts", "label is on-topic")
    )
    assert few["unlabelled"] > every["unlabelled"] == 0
    assert few["irrelevant"] <= every["irrelevant"] < every["relevant"]


def test_every_methods_hashtags_are_offered_and_count_once_by_their_settled_label(flood):
    first = run(15, **FLOOD, labels="posts")
    (task,), (lists,) = first["tasks"], first["lists"].values()
    offered = labels.Task("flood-yycflood-unjudged")
    verdicts = task.verdict({term for terms in lists.values() for term in terms})
    assert set(offered.items) == set(verdicts.index[verdicts == "unlabelled"])
    assert set(offered.items) & set(lists["TORHID"])

    scheme = labels.Scheme.of("Does it belong?", ["Relevant", "Neutral", "Irrelevant"], "term")
    terms, (disputed, other, *_) = (
        labels.draw_terms("terms", verdicts.index, "#yycflood", scheme=scheme),
        lists["TORHID"],
    )
    terms.log("ana").record_all([(term, "Relevant", "") for term in terms.items])
    terms.log("ben").record_all([(disputed, "Irrelevant", ""), (other, "Relevant", "")])
    terms.settlements().record(disputed, "Relevant", by="ana")
    second = run(15, **FLOOD, labels=["posts", "terms"])
    row = second["table"].loc["TORHID"]
    assert row["relevant"] == row["hashtags"] == len(lists["TORHID"])
    assert pd.isna(row["relevant deviation"])
    assert second["tables"]["#yycflood"].loc["relevant", "TORHID"].split() == lists["TORHID"]


def test_auto_pays_for_its_searches_as_the_thesiss_methods_do(flood):
    small = {"train_sizes": [3000], "posts_per_search": 150, "topic_counts": 25, "settings": {"passes": 1}}
    table = run(16, **FLOOD | small, labels="posts")["table"].set_index("run")
    assert 1000 < table.loc["auto", "posts_read"] <= 5000
    assert list(table["searching"]) == pytest.approx(list(table["posts_read"] * 1.5 / 200))
    assert (table["relevant"] > table["irrelevant"]).all()


@pytest.mark.parametrize("number", [14, 15, 16])
def test_no_hashtags_come_with_the_reason(number, capsys):
    texts = [f"{'#flood river' if n < 3 else 'garlic bread'} number{n} #n{n}" for n in range(60)]
    pd.DataFrame({"text": texts, "relevant": [n < 3 for n in range(60)]}).to_csv("few.csv", index=False)
    run(number, posts="few.csv", seeds="#flood", labels="relevant")
    said = capsys.readouterr().out
    assert "Only 3 of the 60 training posts have the seed" in said
    assert "a hashtag must be in more than" in said


def test_real_posts_get_a_real_lexicon_in_which_a_rivals_name_is_no_praise(real_data, capsys):
    corpus = datasets.gop_debate()
    posts = corpus.archive.to_pandas()[["id", "text"]].assign(feeling=corpus.labels["sentiment"].to_list())
    posts[::3].to_csv("debate.csv", index=False)
    debate = {"posts": "debate.csv", "seeds": ["trump", "cruz"]}
    found = run(20, **debate, labels="feeling")
    assert (found["lexicons"], found["names"], found["ignore"]) == (["bing", "vader"], ["trump"], None)
    assert len(found["people"]) == len(posts[::3])
    said = capsys.readouterr().out
    assert "By bing: no clear lead" in said
    assert "trump leads" not in said
    with pytest.raises(TorhidError, match="suits only the sample"):
        run(20, **debate, lexicons=["invented"])


def test_too_few_opinions_are_said_in_words(capsys):
    texts = [f"#tea is great, cup{n}" for n in range(30)] + [f"#coffee at table{n}" for n in range(30)]
    pd.DataFrame({"text": texts}).to_csv("drinks.csv", index=False)
    run(20, posts="drinks.csv", seeds=["#tea", "#coffee"], lexicons="vader")
    assert "By vader: too few opinions to tell: #coffee has 0" in capsys.readouterr().out
