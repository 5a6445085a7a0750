import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import torhid
from torhid.experiments.experiment import set_up
from torhid.experiments.results import Results
from torhid.labels import draw_posts, draw_terms
from torhid.plots.style import STAMP


@pytest.fixture(autouse=True)
def keep_style():
    with mpl.rc_context():
        yield


@pytest.fixture
def own_posts(study):
    texts = [f"#flood river {n}" for n in range(10)] + [
        f"{word} {n}" for word in ("river", "tea") for n in range(10)
    ]
    pd.DataFrame({"id": [f"p{n}" for n in range(30)], "text": texts}).to_csv("posts.csv", index=False)
    return "posts.csv"


def label(task, annotator, decide):
    task.log(annotator).record_all([(item, decide(item), "") for item in task.sample])


def test_a_corpus_brings_its_tasks_and_judges():
    experiment = set_up("sample")
    assert [task.event for task in experiment.tasks][:2] == ["preterm", "cerebralpalsy"]
    assert experiment.invented
    assert "the labels of sample" in repr(experiment)
    assert set_up("sample", "#XBOXe3").tasks[0].event == "xbox"
    assert [task.seed for task in experiment.examples("#guncontrol", 2)] == ["#guncontrol"] * 2


def test_own_labels_judge_own_posts(own_posts):
    labelled = draw_posts("posts", torhid.read(own_posts), "#flood", size=20)
    label(labelled, "ana", lambda post: "relevant" if int(post[1:]) < 20 else "irrelevant")
    experiment = set_up(own_posts, labels="posts")
    (task,) = experiment.tasks
    assert (task.seed, task.judged.sum()) == ("#flood", 20)
    assert task.score(experiment.archive.mask("river"))["f1"] == 1
    assert list(task.judge(["river", "tea"])["verdict"]) == ["relevant", "irrelevant"]
    assert "ana in posts" in experiment.judges
    (renamed,) = set_up(own_posts, labels={"river": "posts"}).tasks
    assert (renamed.seed, renamed.judged.sum()) == ("river", 20)


def test_each_judge_of_terms_counts_apart(own_posts):
    labelled = draw_terms("terms", ["river"], "#flood")
    label(labelled, "ana", lambda _: "relevant")
    label(labelled, "bo", lambda _: "contextual")
    (task,) = set_up(own_posts, "#flood", ["terms"]).tasks
    assert list(task.judge(["river", "tea"])["verdict"]) == [
        "relevant",
        "contextual",
        "unlabelled",
        "unlabelled",
    ]
    with pytest.raises(torhid.TorhidError, match="No post is labelled"):
        task.score(task.seeded)


@pytest.mark.parametrize(
    ("seeds", "labels", "message"),
    [
        (None, None, "Name the seeds"),
        ("#flood", None, "No labels say"),
        ("#drought", None, "No post has #drought"),
        ([None], None, "put a hashtag in quotes"),
        ("tea", "terms", "about #flood, which is not in"),
        ("#flood", "terms", "No one has labelled"),
    ],
)
def test_a_set_up_that_cannot_be_judged_says_why(own_posts, seeds, labels, message):
    draw_terms("terms", ["river"], "#flood")
    with pytest.raises(torhid.TorhidError, match=message):
        set_up(own_posts, seeds, labels)


def test_results_are_stamped_stable_and_safe_in_a_spreadsheet(study):
    saved = []
    for out in (study / "first", None):
        results, figure = Results(out, invented=True), Figure()
        figure.subplots().plot([1, 2])
        results.save_figure("v-figure-1.1 ../#a", figure, pd.DataFrame({"term": ["=1+1"], "share": [1 / 3]}))
        saved.append({file.name: file.read_bytes() for file in results.out.iterdir()})
    assert results.out == study / "out" / "experiments"
    assert saved[0] == saved[1]
    by_kind = {name[-3:]: content for name, content in saved[0].items()}
    assert by_kind["png"].startswith(b"\x89PNG")
    assert STAMP.encode() in by_kind["svg"]
    assert by_kind["csv"].decode("utf-8-sig").split() == ["term,share,invented", "'=1+1,0.3333,true"]
