import io
import json
import threading
import time
import zipfile
from pathlib import Path

import polars as pl
import pytest
from sources.servers.local import wait_for
from widgets.asking import ask, attempt, decide, explore, ids, send, stop

import torhid
from torhid import methods
from torhid.rerunning import rerun
from torhid.topic.study import save_study
from torhid.widgets import Explorer

CSV = b"id,body\n" + b"".join(b"%d,#flood #river rises %d\n" % (number, number) for number in range(9))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
        decide(explorer, undo=True)
    assert explorer.topic is first
    assert ids(rerun("explorations/preterm")) == ids(first)


@pytest.mark.slow
def test_decisions_on_groups_outlive_other_decisions_and_a_reopening():
    topic = torhid.expand("#preterm", torhid.sample(), "cooccurrence")
    topic = topic.refine(groups={topic.groups["group"][0]: False})
    explorer = Explorer(study=save_study(topic, "explorations/preterm"))
    decide(explorer, terms={"#giveaway": "exclude"})
    explore(explorer, "#preterm", "search")
    assert (
        explorer.topic.request.groups == rerun("explorations/preterm").request.groups == topic.request.groups
    )


@pytest.mark.slow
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
    assert "no longer listed" in ask(explorer, "group_posts", key="0", start=0)["text"]


@pytest.mark.slow
def test_a_studys_constants_outlive_the_form_which_has_no_boxes_for_them():
    topic = torhid.expand("#preterm", torhid.sample().between(until="2018-05-20"), model=None, softness=0.3)
    explorer = Explorer(study=save_study(topic, "mine"))
    explore(
        explorer,
        "#preterm",
        settings={"model": "none", "hashtags": "2"},
        posts=explorer.view["form"]["posts"],
    )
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
    ask(explorer, "resume", study=explorer.shelf["studies"][0]["path"])
    assert (explorer.view["form"]["method"], len(explorer.view["terms"])) == ("cooccurrence", 2)


@pytest.mark.slow
def test_a_refused_term_does_not_lose_the_labels_sent_with_it():
    explorer = Explorer(seed="#preterm", method="seed")
    labels = {explorer.view["left_out"][0]["id"]: True}
    assert "is excluded" in attempt(explorer, {"terms": {"#preterm": "exclude"}}, {"labels": labels})["text"]
    assert (explorer.view["terms"], rerun("explorations/preterm").request.labels) == ({}, labels)


@pytest.mark.slow
def test_labels_follow_their_posts_into_other_files_and_never_their_ids_alone():
    Path("old.csv").write_text("id,text\n1,#flood\n2,river\n3,dam\n")
    Path("new.csv").write_text("id,text\n1,#flood\n2,river\n3,lunch\n")
    explorer = Explorer("old.csv", "#flood", method="seed")
    decide(explorer, labels={"2": True, "3": True})
    explore(explorer, "#flood", "seed", posts={"kind": "path", "path": "new.csv"})
    assert (ids(explorer.topic), ids(rerun("explorations/flood"))) == ({"1", "2"}, {"1", "2", "3"})


@pytest.mark.slow
def test_two_tabs_on_one_study_both_keep_their_decisions():
    decide(Explorer(seed="#preterm", method="seed"), terms={"#a": "reject"})
    one, other = (Explorer(study="explorations/preterm") for _ in range(2))
    decide(one, terms={"#b": "reject"})
    decide(other, terms={"#c": "reject"})
    saved = {file.parent.name: json.loads(file.read_text())["reject"] for file in Path().rglob("study.json")}
    assert saved == {"preterm": ["#a", "#b"], "preterm-2": ["#a", "#c"]}


@pytest.mark.slow
def test_the_study_of_saved_results_is_never_rewritten():
    results = torhid.expand("#preterm", torhid.sample(), "seed").save("explorations/final")
    before = (results / "study.json").read_bytes()
    decide(Explorer(study=results), terms={"#nicu": "accept"})
    assert (results / "study.json").read_bytes() == before
    assert Path("explorations/preterm/study.json").exists()


@pytest.mark.slow
def test_a_decision_that_cannot_be_saved_stays_on_show_and_says_so():
    Path("taken").write_text("")
    explorer = Explorer(seed="#preterm", method="seed", folder="taken")
    decide(explorer, terms={"#nicu": "accept"})
    assert "Nothing could be saved" in explorer.view["unsaved"] and not explorer.view["saved"]
    assert explorer.view["terms"] == {"#nicu": "accept"}


@pytest.mark.slow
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
    assert words in explore(explorer, **{"seed": "#preterm"} | asked)["text"]
    assert explorer.view["seed"] == "#guncontrol"


def test_a_bad_start_is_shown_in_the_widget_and_raised_by_topic():
    assert "absent.csv" in Explorer(["absent.csv", "too.csv"], "#flood").message["text"]
    explorer = Explorer(seed="#pretrem")
    assert "Closest" in explorer.message["text"]
    with pytest.raises(torhid.TorhidError, match="Closest"):
        explorer.topic  # noqa: B018


@pytest.mark.slow
def test_the_way_to_read_the_first_posts_fills_the_forms_boxes():
    Path("posts.csv").write_text("#flood,01/02/2026\n#flood too,03/04/2026\n")
    reading = {"header": ["text", "date"], "day_first": True, "until": "2026-03-01"}
    explorer = Explorer("posts.csv", "#flood", method="seed", reading=reading)
    decide(explorer, terms={"river": "reject"})
    typed = {"header": "text,date", "day_first": "true", "until": "2026-03-01"}
    for each in (explorer, Explorer(study="explorations/flood")):
        assert (each.view["form"]["posts"]["options"], each.view["total"]) == (typed, 1)
    with pytest.raises(torhid.TorhidError, match="no option 'untl'"):
        Explorer("posts.csv", reading={"untl": "2026"})


@pytest.mark.parametrize("name", methods.NAMES)
def test_every_setting_of_every_method_is_offered(name):
    offered = ask(Explorer(), "describe_method", name=name)["settings"]
    assert [each["name"] for each in offered] == [each.name for each in methods.get(name).settings.offered()]


@pytest.mark.slow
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
    assert "10 now, and there were 9" in Explorer(study="explorations/flood").message["text"]
    explore(explorer, "#flood", "seed", posts=posts)
    assert explorer.view["total"] == 10
    assert "interrupted" in ask(explorer, "upload", [CSV[20:]], start=20, **file)["text"]


@pytest.mark.slow
def test_labels_outside_the_time_window_come_back_also_after_a_restart():
    explorer = Explorer(seed="#preterm", method="seed")
    labels = dict.fromkeys(torhid.sample().read(["id"], torhid.sample().shuffled(limit=20))["id"], True)
    attempt(explorer, *({"labels": {post: True}} for post in labels))
    explore(explorer, "#preterm", "seed", posts={"options": {"until": "2018-05-28"}})
    inside = explorer.topic.request.labels
    assert 0 < len(inside) == 20 - explorer.view["labels_outside"] < 20
    assert ids(rerun("explorations/preterm")) == ids(explorer.topic)
    for each in (Explorer(study="explorations/preterm"), explorer):
        assert each.view["form"]["posts"] == {
            "kind": "sample",
            "path": "",
            "options": {"until": "2018-05-28"},
        }
        assert (each.view["labels"], each.topic.request.labels) == (labels, inside)
    explore(reopened := Explorer(study="explorations/preterm"), "#preterm", "seed")
    assert reopened.topic.request.labels == labels
    assert [each["name"] for each in reopened.shelf["studies"]] == ["preterm"]


@pytest.mark.slow
def test_undo_takes_back_one_decision_of_a_batch_and_brings_back_the_form():
    explorer = Explorer(seed="#preterm", method="seed")
    first, posts = explorer.view, [post["id"] for post in explorer.view["left_out"][:14]]
    explore(explorer, "#preterm", "cooccurrence", {"hashtags": "3"}, {"options": {"since": "2018-05-19"}})
    decide(explorer, undo=True)
    assert (explorer.view["form"], explorer.view["kept"]) == (first["form"], first["kept"])
    attempt(explorer, *({"labels": {post: True}} for post in posts))
    while posts:
        assert explorer.view["undoing"][-1]["labels"] == {posts.pop(): None}
        decide(explorer, undo=True)
        assert set(explorer.topic.request.labels) == set(posts)
        assert explorer.view["kept"] == first["kept"] + len(posts)


@pytest.mark.slow
def test_a_decision_meant_for_another_result_is_refused():
    explorer = Explorer(seed="#preterm", method="seed")
    subject = explorer.view["subject"]
    explore(explorer, "#guncontrol", "seed")
    assert ask(explorer, "decide", subject=subject, decisions=[{"terms": {"#nicu": "accept"}}])["refused"]
    assert explorer.view["terms"] == {}


@pytest.mark.slow
def test_every_saved_exploration_is_listed_and_none_twice():
    Path("posts.csv").write_text("text\n" + "".join(f"#flood{n} river\n" for n in range(13)))
    for number in [*range(13), 0, 0]:
        decide(explorer := Explorer("posts.csv", f"#flood{number}", method="seed"), terms={"river": "accept"})
    Path("explorations/flood7/study.json").write_text("{")
    damaged, latest, *others = Explorer().shelf["studies"]
    assert (damaged["posts"], len(others)) == ("cannot be read", 11)
    assert latest == {
        "name": "flood0",
        "path": "explorations/flood0/study.json",
        "date": latest["date"],
        "seed": "#flood0",
        "posts": "posts.csv",
        "method": "seed",
        "decisions": "1 term",
        "kept": "13 of 13",
    }
    assert latest["date"].startswith(time.strftime("%Y-"))
    assert not any(ask(explorer, "resume", study=each["path"]).get("failed") for each in others)


@pytest.mark.slow
def test_a_moved_file_is_asked_for_and_then_remembered():
    Path("posts.csv").write_bytes(CSV)
    decide(Explorer("posts.csv", "#flood", method="seed"), labels={"3": False})
    Path("posts.csv").rename("moved.csv")
    assert len(Explorer("moved.csv", study="explorations/flood").topic) == 8
    Path("other.csv").write_text("text\n#flood of emails\n")
    explorer = Explorer("other.csv", study="explorations/flood")
    assert "posts.csv is no longer where it was" in explorer.message["text"]
    assert "No file or folder matches" in ask(explorer, "agree", path="wrong.csv")["text"]
    ask(explorer, "agree", path="moved.csv")
    assert (explorer.view["form"]["posts"]["path"], len(explorer.topic)) == ("moved.csv", 8)
    assert len(rerun("explorations/flood")) == 8


@pytest.mark.slow
def test_going_on_with_changed_posts_keeps_the_record_and_only_the_labels_of_the_same_posts():
    Path("posts.csv").write_text("id,text\n1,#flood\n2,river\n3,dam\n4,rain\n")
    decide(Explorer("posts.csv", "#flood", method="seed"), labels={"2": True, "3": True, "4": True})
    before = Path("explorations/flood/study.json").read_bytes()
    Path("posts.csv").write_text("id,text\n1,#flood\n2,river\n3,lunch\n")
    explorer = Explorer(study="explorations/flood")
    assert explorer.message["button"] == "Go on with these posts" and "seed" not in explorer.view
    ask(explorer, "agree")
    assert ids(explorer.topic) == ids(rerun("explorations/flood-2")) == {"1", "2"}
    assert Path("explorations/flood/study.json").read_bytes() == before


@pytest.mark.parametrize(
    ("content", "box"),
    [
        (
            "one,other\n#flood in the town,the #flood is here\n#flood once more now,and a #flood too\n",
            "Text column",
        ),
        ("text,date\n#flood,01/02/2026\n#flood too,03/04/2026\n", "Day first"),
        ("text,date\n#flood,23-01-09\n#flood too,23-01-10\n", "Year first"),
        ("text\n#flood\n", "Time column"),
    ],
)
def test_messages_name_the_pages_own_boxes(content, box):
    Path("posts.csv").write_text(content)
    explorer = Explorer("posts.csv", "#flood", method="seed")
    said = explorer.message.get("text") or explorer.view["reading"]
    assert f"the box “{box}” under Advanced" in said
    assert "--" not in said and "Python" not in said


@pytest.mark.slow
def test_a_long_run_shows_a_moving_count_and_stop_keeps_the_last_result_and_ends_the_work():
    explorer, seen = Explorer(seed="#preterm", method="seed"), set()
    view, threads = explorer.view, threading.active_count()
    explorer.observe(lambda change: seen.add(tuple(change.new.get("stages", ()))), "activity")
    asked = view["form"] | {"method": "torhid", "settings": {"passes": "100000"}}
    reply = send(explorer, "explore", **asked)
    wait_for(lambda: len({stages for stages in set(seen) if "Learning topics: " in str(stages)}) > 1)
    assert explorer.activity["stages"][0] == "Finding the topic with torhid"
    stop(explorer)
    assert reply()["text"] == "Stopped."
    assert explorer.view is view and explorer.activity == {}
    wait_for(lambda: threading.active_count() <= threads)
    decide(explorer, terms={"#nicu": "accept"})
    assert explorer.topic.method == "seed"


@pytest.mark.slow
def test_an_audit_stays_with_the_result_that_it_sampled():
    explorer = Explorer(seed="#preterm", method="cooccurrence")
    assert "at least" in ask(explorer, "start_audit", size="3", about="", codebook="")["text"]
    for _ in range(2):
        ask(explorer, "start_audit", size="80", about="early birth", codebook="")
    audited, task = ids(explorer.topic), explorer.audit.task
    assert (task.name, task.about, len(task)) == ("sample-preterm-audit", "early birth", 80)
    decide(explorer, terms={"#nicu": "exclude"})
    assert "audit" not in ask(explorer, "audit")
    ask(explorer, "start_audit", size="80", about="", codebook="")
    reply = ask(explorer, "audit")
    assert reply["audit"]["name"] == "sample-preterm-audit-2"
    ask(explorer, "resume", study=reply["others"][0]["study"])
    assert (ids(explorer.topic), explorer.audit.task.name) == (audited, task.name)
    ask(explorer, "start_audit", size="90")
    assert (len(explorer.audit.task), explorer.audit.task.about) == (90, "early birth")
    decide(explorer, terms={"#preemie": "exclude"})
    assert ids(rerun(task.folder)) == audited
