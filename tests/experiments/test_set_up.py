import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import torhid
from torhid.experiments.experiment import set_up
from torhid.experiments.results import QUICK_LOOK, Results
from torhid.labels import Scheme, Task, draw_posts, draw_terms
from torhid.plots.style import STAMP


@pytest.fixture(autouse=True)
def keep_style(study):
    with mpl.rc_context():
        yield


@pytest.fixture
def own_posts(study):
    texts = [f"#flood river {n}" for n in range(10)] + [
        f"{word} {n}" for word in ("river", "tea") for n in range(10)
    ]
    columns = {"fits": ["Yes"] * 20 + [0] * 7 + ["unsure", "", None], "event": ["Flood"] * 20 + ["tea"] * 10}
    table = pd.DataFrame({"id": [f"p{n}" for n in range(30)], "text": texts, **columns})
    table.to_csv("posts.csv", index=False)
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
        ("#flood", "fit", r"task \(there are: terms\) nor a column of the posts \(they have: event, fits\)"),
        ("#flood", "event", 'neither yes nor no.*"event is VALUE"'),
        ("#flood", "event is storm", "never says 'storm'. It holds: flood, tea"),
        ("#flood", ["fits", "event is tea"], "disagree on post p0"),
        (["#flood", "tea"], "fits", "cannot be about all the seeds"),
        (None, "fits", "Name the seeds"),
    ],
)
def test_a_set_up_that_cannot_be_judged_says_why(own_posts, seeds, labels, message):
    draw_terms("terms", ["river"], "#flood")
    with pytest.raises(torhid.TorhidError, match=message):
        set_up(own_posts, seeds, labels)


@pytest.mark.slow
def test_results_are_stamped_stable_and_safe_in_a_spreadsheet(study):
    saved = []
    for out in (study / "first", study / "first", None):
        results, figure = Results(out, invented=True), Figure()
        figure.subplots().plot([1, 2])
        results.save_figure("v-figure-1.1 ../#a", figure, pd.DataFrame({"term": ["=1+1"], "share": [1 / 3]}))
        saved.append({file.name: file.read_bytes() for file in results.out.glob("v-*")})
    assert results.out.parent == study / "out" / "experiments"
    assert saved[0] == saved[1] == saved[2]
    by_kind = {name[-3:]: content for name, content in saved[0].items()}
    assert by_kind["png"].startswith(b"\x89PNG")
    assert STAMP.encode() in by_kind["svg"]
    assert b"Van der Veen (2015), Figure 1.1" in by_kind["svg"]
    assert QUICK_LOOK.encode() not in by_kind["svg"]
    assert by_kind["csv"].decode("utf-8-sig").split() == ["term,share,invented", "'=1+1,0.3333,true"]


def test_a_column_of_the_file_serves_as_labels(own_posts):
    (task,) = set_up(own_posts, "#flood", "fits").tasks
    assert (task.judged.sum(), task.on_topic.sum()) == (27, 20)
    flood, tea = set_up(own_posts, labels={"#flood": "event is FLOOD", "tea": "event is tea"}).tasks
    assert (flood.judged.sum(), flood.on_topic.sum(), tea.on_topic.sum()) == (30, 20, 10)


def test_the_readers_options_are_passed_on_and_checked(own_posts):
    assert set_up(own_posts, "flood", "fits", reading={"text_column": "event"}).tasks[0].seeded.sum() == 20
    with pytest.raises(torhid.TorhidError, match="no option 'text'"):
        set_up(own_posts, "flood", "fits", reading={"text": "event"})
    with pytest.raises(torhid.TorhidError, match="is a corpus"):
        set_up("sample", reading={"since": "2020-01-01"})


def test_a_term_has_one_verdict_however_many_judges_answered(own_posts):
    scheme = Scheme.of("Does it fit?", ["Relevant", "Neutral", "Irrelevant"], "term")
    labelled = draw_terms("terms", ["settled", "tied", "alone", "tea"], "#flood", scheme=scheme)
    label(labelled, "ana", lambda term: "unsure" if term == "tea" else "Relevant")
    labelled.log("bo").record_all([("settled", "Irrelevant", ""), ("tied", "Neutral", "")])
    labelled.settlements().record_all([("settled", "Neutral", "")])
    (task,) = set_up(own_posts, labels=["terms", "fits"]).tasks
    expected = {"settled": "neutral", "tied": "unlabelled", "alone": "relevant", "tea": "irrelevant"}
    assert task.verdict(expected).to_dict() == expected
    assert list(task.judge(["settled", "alone"])["verdict"]) == ["neutral"] * 2 + ["relevant"] * 2
    assert task.verdict([]).empty


def test_labels_of_terms_that_the_experiments_do_not_know_are_refused(own_posts):
    labelled = draw_terms("terms", ["river"], "#flood", scheme=Scheme.of("Fit?", ["good", "bad"], "term"))
    label(labelled, "ana", lambda _: "good")
    with pytest.raises(torhid.TorhidError, match="has the label 'good'"):
        set_up(own_posts, labels="terms")


def test_unjudged_terms_are_offered_and_then_count(own_posts, capsys):
    experiment = set_up(own_posts, "#flood", "fits")
    assert experiment.offer(experiment.tasks[0], ["river", "levee", "levee"]) == ["levee"]
    assert "1 of 2 terms are unjudged" in capsys.readouterr().out
    label(Task("posts-flood-unjudged"), "ana", lambda _: "neutral")
    (task,) = set_up(own_posts, labels=["fits", "posts-flood-unjudged"]).tasks
    assert list(task.verdict(["river", "levee"])) == ["relevant", "neutral"]


@pytest.mark.parametrize(
    ("full", "given", "grid", "value", "marked"),
    [
        (False, None, ([1], [1, 10]), [1], True),
        (True, None, ([1], [1, 10]), [1, 10], False),
        (True, 5, ([1], [1, 10]), [5], False),
        (False, [1, 10], ([1], [1, 10]), [1, 10], False),
        (False, None, (3, None), 3, True),
        (False, {"a": 7}, ({"b": 1}, {"b": 2}), {"a": 7, "b": 1}, True),
        (False, {}, ({"passes": 1}, {}), {"passes": 1}, True),
        (True, {"b": 7}, ({"b": 1}, {"b": 2}), {"b": 7}, False),
    ],
)
def test_what_the_user_gives_wins_and_a_quick_look_says_so(study, full, given, grid, value, marked):
    results = Results(full=full)
    assert results.grid(given, look=grid[0], full=grid[1]) == value
    results.save_table("table", pd.DataFrame({"a": [1]}))
    assert ("quick_look" in (results.out / "table.csv").read_text()) == marked


@pytest.mark.parametrize(("given", "full"), [("1, 10", [1, 10]), ([], [1]), ("many", 5), ([1], {"a": 1})])
def test_a_parameter_of_the_wrong_kind_is_refused(study, given, full):
    with pytest.raises(torhid.TorhidError, match="needs something like"):
        Results().grid(given, look=full, full=full)


def test_a_setting_that_the_notebook_varies_is_refused(study):
    with pytest.raises(torhid.TorhidError, match="Set `gammas` instead"):
        Results().varies({"gamma": 3}, kernel="kernels", gamma="gammas")
    with pytest.raises(torhid.TorhidError, match="True or False"):
        Results(full="false")


def test_a_quick_look_takes_fewer_of_the_default_seeds_and_all_that_were_named(study):
    def seeds(*named, **options):
        return [task.seed for task in set_up("sample", *named, look_seeds=1, **options).tasks]

    usual = ["#guncontrol", "#preterm"]
    assert seeds(usual_seeds=usual) == seeds(usual, full=False) == usual
    assert seeds(usual_seeds=usual, full=False) == ["#guncontrol"]
    assert seeds(usual_seeds=["#sandy"], full=False) == ["#preterm"]


def test_runs_never_share_a_folder(study, capsys):
    folders = [Results(out).out for out in (None, None, "mine", "mine")]
    assert len(set(folders)) == 4
    assert (folders[2], folders[3].parent) == (study / "mine", study / "mine")
    assert capsys.readouterr().out.splitlines()[2] == "This run is saved in mine"
