"""The explorer's kernel side, asked as its page asks it."""

import io
import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
from sources.fixtures import only_loopback  # noqa: F401
from sources.servers import XServer
from sources.servers.local import invent

import torhid
from torhid import methods
from torhid.rerunning import rerun
from torhid.topic.study import save_study
from torhid.widgets import Explorer

CSV = b"id,body\n" + b"".join(b"%d,#flood #river rises %d\n" % (number, number) for number in range(9))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(explorer, action, /, chunks=(), **options):
    replies = []
    explorer.send = lambda content, buffers=(): replies.append((content, buffers))
    explorer._handle_custom_msg({"id": "1", "action": action, "options": options}, list(chunks))
    json.dumps([explorer.get_state(), replies[-1][0]], allow_nan=False)
    return replies[-1][0] | {"bytes": b"".join(chunk for _, buffers in replies for chunk in buffers)}


def explore(explorer, seed, method="auto", settings=None, posts=None, **general):
    posts = {"kind": "sample", "path": "", "server": "", "cap": "", "options": {}} | (posts or {})
    return ask(explorer, "explore", seed=seed, method=method, settings=settings or {}, posts=posts, **general)


def decide(explorer, terms=None, labels=None, groups=None, **cutoff):
    reply = ask(explorer, "decide", terms=terms or {}, labels=labels or {}, groups=groups or {}, **cutoff)
    assert "error" not in reply


def ids(topic):
    return set(topic.posts["id"])


@pytest.mark.slow
def test_each_decision_changes_the_result_and_the_study_gives_it_again():
    explorer = Explorer(seed="#preterm")
    first = explorer.topic
    assert not Path("explorations").exists()
    stray = first.posts.query("reason.str.startswith('seed')")["id"].iloc[0]
    group = explorer.view["group_rows"][0]
    steps = [
        {"groups": {group["key"]: not group["kept"]}},
        {"labels": {stray: False}},
        {"terms": {"#GunControl": "accept"}},
        {"terms": {"#NICU": "exclude", '"kangaroo care"': "reject"}},
        {"terms": {"#guncontrol": None}},
        {"cutoff": 1},
    ]
    for step in steps:
        before = ids(explorer.topic)
        decide(explorer, **step)
        now = ids(explorer.topic)
        assert now != before
        assert (explorer.view["gained"], explorer.view["lost"]) == (len(now - before), len(before - now))
    assert ids(rerun("explorations/preterm")) == now
    assert explorer.view["terms"] == {"#nicu": "exclude", '"kangaroo care"': "reject"}
    for _ in steps:
        ask(explorer, "undo")
    assert explorer.topic is first
    assert ids(rerun("explorations/preterm")) == ids(first)


def test_decisions_on_groups_outlive_other_decisions_and_a_reopening():
    topic = torhid.expand("#preterm", torhid.sample(), "cooccurrence")
    topic = topic.refine(groups={topic.groups["group"][0]: False})
    explorer = Explorer(study=save_study(topic, "explorations/preterm"))
    decide(explorer, {"#giveaway": "exclude"})
    explore(explorer, "#preterm", "search")
    assert (
        explorer.topic.request.groups == rerun("explorations/preterm").request.groups == topic.request.groups
    )


def test_a_group_is_read_and_decided_as_it_was_shown_though_the_table_has_moved_on():
    explorer = Explorer(seed="#preterm", method="cooccurrence")
    first, (one, other, *_) = explorer.topic, explorer.view["group_rows"]
    assert explorer.view["search"] == len(torhid.expand("#preterm", torhid.sample(), "search"))
    decide(explorer, groups={one["key"]: False})
    read = [ask(explorer, "group_posts", key=other["key"], start=start)["posts"] for start in (0, 5)]
    assert [post["id"] for page in read for post in page] == list(
        first.group_posts(other["group"])["id"][:10]
    )
    decide(explorer, groups={other["key"]: False})
    assert ids(first) - ids(explorer.topic) == {
        post for each in (one, other) for post in first.group_posts(each["group"])["id"]
    }
    assert explorer.view["groups"] == {one["key"]: False, other["key"]: False}
    decide(explorer, groups={one["key"]: None, other["key"]: None})
    assert ids(explorer.topic) == ids(first)
    assert "no longer listed" in ask(explorer, "group_posts", key="0", start=0)["error"]


def test_a_studys_constants_outlive_the_form_which_has_no_boxes_for_them():
    topic = torhid.expand("#preterm", torhid.sample().between(until="2018-05-20"), model=None, softness=0.3)
    explorer = Explorer(study=save_study(topic, "mine"))
    explore(explorer, "#preterm", settings={"model": "none", "hashtags": "2"}, posts={"kind": "studied"})
    assert (explorer.topic.settings.softness, explorer.topic.settings.hashtags) == (0.3, 2)


@pytest.mark.slow
def test_the_slider_previews_exactly_what_each_cutoff_keeps():
    explorer = Explorer(seed=["#guncontrol", "#gunsense"])
    assert explorer.view["at_least"] == [len(explorer.topic.with_cutoff(n / 100)) for n in range(1, 101)]


@pytest.mark.slow
def test_decisions_outlive_a_change_of_method_but_not_of_seed():
    explorer = Explorer()
    explore(explorer, "#preterm", exclude="#giveaway, #crypto")
    explore(explorer, "#PRETERM", "cooccurrence", {"hashtags": "3"})
    assert (len(explorer.topic.hashtags), list(explorer.view["terms"])) == (3, ["#giveaway", "#crypto"])
    explore(explorer, "#XboxE3, #PlayStationE3")
    assert (explorer.view["seed"], explorer.view["terms"]) == ("#xboxe3, #playstatione3", {})
    ask(explorer, "resume", study=explorer.studies[0]["path"])
    assert (explorer.asked["method"], len(explorer.view["terms"])) == ("cooccurrence", 2)


def test_a_refused_term_does_not_lose_the_labels_sent_with_it():
    explorer = Explorer(seed="#preterm", method="seed")
    labels = {explorer.view["left_out"][0]["id"]: True}
    assert (
        "is excluded"
        in ask(explorer, "decide", terms={"#preterm": "exclude"}, labels=labels, groups={})["error"]
    )
    assert (explorer.view["terms"], rerun("explorations/preterm").request.labels) == ({}, labels)


def test_labels_follow_their_posts_into_other_files_and_never_their_ids_alone():
    Path("old.csv").write_text("id,text\n1,#flood\n2,river\n3,dam\n")
    Path("new.csv").write_text("id,text\n1,#flood\n2,river\n3,lunch\n")
    explorer = Explorer("old.csv", "#flood", method="seed")
    decide(explorer, labels={"2": True, "3": True})
    explore(explorer, "#flood", "seed", posts={"kind": "path", "path": "new.csv"})
    assert (ids(explorer.topic), ids(rerun("explorations/flood"))) == ({"1", "2"}, {"1", "2", "3"})


@pytest.mark.slow
def test_two_tabs_on_one_study_both_keep_their_decisions():
    decide(Explorer(seed="#preterm", method="seed"), {"#a": "reject"})
    one, other = (Explorer(study="explorations/preterm") for _ in range(2))
    decide(one, {"#b": "reject"})
    decide(other, {"#c": "reject"})
    saved = {file.parent.name: json.loads(file.read_text())["reject"] for file in Path().rglob("study.json")}
    assert saved == {"preterm": ["#a", "#b"], "preterm-2": ["#a", "#c"]}


def test_the_study_of_saved_results_is_never_rewritten():
    results = torhid.expand("#preterm", torhid.sample(), "seed").save("explorations/final")
    before = (results / "study.json").read_bytes()
    decide(Explorer(study=results), {"#nicu": "accept"})
    assert (results / "study.json").read_bytes() == before
    assert Path("explorations/preterm/study.json").exists()


def test_a_decision_that_cannot_be_saved_stays_on_show_and_says_so():
    Path("taken").write_text("")
    explorer = Explorer(seed="#preterm", method="seed", folder="taken")
    assert (
        "could not be saved"
        in ask(explorer, "decide", terms={"#nicu": "accept"}, labels={}, groups={})["error"]
    )
    assert explorer.view["terms"] == {"#nicu": "accept"}


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"seed": " "}, "Give a seed"),
        ({"seed": "#pretrem"}, "Closest: #preterm"),
        ({"seed": "(#a"}, "parenthesis"),
        ({"random_state": "x"}, "whole number"),
        ({"method": "seed", "settings": {"hashtags": "-1"}}, "at least 0"),
        ({"posts": {"kind": "path"}}, "Give the path"),
        ({"posts": {"kind": "path", "path": "absent.csv"}}, "absent.csv"),
        ({"posts": {"kind": "upload"}}, "Choose a file"),
        ({"posts": {"options": {"since": "soon"}}}, "Cannot read 'soon'"),
        ({"posts": {"kind": "x"}}, "at most"),
    ],
)
def test_errors_are_plain_and_leave_the_result(asked, words):
    explorer = Explorer(seed="#guncontrol", method="seed")
    assert words in explore(explorer, **{"seed": "#preterm"} | asked)["error"]
    assert explorer.view["seed"] == "#guncontrol"


def test_a_bad_start_is_shown_in_the_widget_and_raised_by_topic():
    assert "absent.csv" in Explorer(["absent.csv", "too.csv"]).offer["error"]
    explorer = Explorer(seed="#pretrem")
    assert "Closest" in explorer.offer["error"]
    with pytest.raises(torhid.TorhidError, match="Closest"):
        explorer.topic  # noqa: B018


@pytest.mark.parametrize("name", methods.NAMES)
def test_every_setting_of_every_method_is_offered(name):
    offered = ask(Explorer(), "describe", name=name)["settings"]
    assert [each["name"] for each in offered] == [each.name for each in methods.get(name).settings.offered()]


def test_an_upload_in_chunks_is_kept_and_a_changed_file_is_named():
    explorer, file = Explorer(), {"name": "my posts.csv", "size": len(CSV)}
    ask(explorer, "upload", [CSV[:20]], start=0, **file)
    path = Path(ask(explorer, "upload", [CSV[20:]], start=20, **file)["path"])
    assert path.read_bytes() == CSV
    posts = {"kind": "path", "path": f'"{path}"', "options": {"text_column": "body"}}
    explore(explorer, "#flood", "seed", posts=posts, exclude="3")
    zipfile.ZipFile(io.BytesIO(ask(explorer, "download")["bytes"])).extractall("unzipped")
    assert len(pl.read_csv("unzipped/posts.csv")) == len(rerun("unzipped")) == 8
    path.write_bytes(CSV + b"99,#flood again\n")
    assert "my posts.csv has changed" in Explorer(study="explorations/flood").offer["error"]
    explore(explorer, "#flood", "seed", posts=posts)
    assert explorer.view["total"] == 10
    assert "interrupted" in ask(explorer, "upload", [CSV[20:]], start=20, **file)["error"]


@pytest.mark.slow
def test_a_live_run_shows_its_cost_first_keeps_its_cap_and_hides_its_key(monkeypatch, capfd):
    texts = [f"#flood #river {n}" if n % 2 else f"#river rising {n}" for n in range(400)]
    with XServer(invent(texts)) as server:
        explorer, posts = Explorer(), {"kind": "x", "server": server.url, "cap": "300"}
        monkeypatch.delenv("X_BEARER_TOKEN", raising=False)
        explore(explorer, "#flood", "cooccurrence", posts=posts)
        assert "X_BEARER_TOKEN" in ask(explorer, "collect")["error"]
        monkeypatch.setenv("X_BEARER_TOKEN", key := server.keys["X_BEARER_TOKEN"])
        assert "$1.50" in explore(explorer, "#flood", posts=posts)["estimate"]
        assert not server.requests
        assert "error" not in ask(explorer, "collect")
        requests = len(server.requests)
        decide(explorer, {"#river": "reject"})
        assert "cost first" in ask(explorer, "collect")["error"]
        assert len(server.requests) == requests
        assert 200 <= len(server.sold) <= 300
    assert ids(rerun("explorations/flood")) == ids(explorer.topic)
    stored = [file.read_bytes() for file in Path().rglob("*") if file.is_file()]
    assert key not in f"{explorer.get_state()}{capfd.readouterr()}{stored}"
