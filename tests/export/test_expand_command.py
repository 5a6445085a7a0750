import json
import re
from dataclasses import fields
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from sources.fixtures import only_loopback  # noqa: F401
from sources.servers import XServer

import torhid
from torhid import methods
from torhid.cli import main
from torhid.labels import draw_posts

pytestmark = pytest.mark.usefixtures("plain_pages")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TORHID_PSEUDONYM_KEY", raising=False)
    Path("posts.csv").write_text("id,text\n1,Wet #flood #river\n2,The #river\n3,Soup\n4,Buy #flood #ad\n")
    return lambda line, **env: CliRunner().invoke(main, line.split(), env=env)


def kept(folder="out"):
    return pl.read_parquet(Path(folder, "posts.parquet"))["id"].to_list()


def study():
    return json.loads(Path("out/study.json").read_text())


@pytest.mark.slow
def test_the_sample_is_used_by_default_and_says_so(run):
    result = run("expand preterm")
    assert "bundled sample" in result.output
    assert f"kept {len(kept()):,} of 20,000 invented posts" in result.output
    assert kept() == list(torhid.expand("preterm", torhid.sample()).posts["id"])


@pytest.mark.slow
def test_every_direction_reaches_the_topic_and_the_study_runs_again(run):
    result = run(
        "expand #preterm nicu --method cooccurrence --set hashtags=2 --exclude #giveaway --accept #preemie "
        "--reject #health --cutoff 0.7 --since 2018-05-20 --until 2018-06-01T00:00+02:00 --random-state 4"
    )
    assert result.exit_code == 0, result.output
    wanted = {"seed": ["#preterm", "nicu"], "exclude": ["#giveaway"], "accept": ["#preemie"]}
    wanted |= {"reject": ["#health"], "cutoff": 0.7, "random_state": 4}
    assert {name: study()[name] for name in wanted} == wanted
    assert len(pl.read_csv("out/hashtags.csv")) == 2
    times = pl.read_csv("out/posts.csv")["created_at"]
    assert "2018-05-20" < times.min() < times.max() < "2018-05-31T22"
    assert "are the same posts" in run("expand --study out/study.json --out again").output
    assert kept("again") == kept()


@pytest.mark.slow
def test_a_group_is_left_out_and_then_taken_in_beside_the_study(run):
    line = "expand #flood --posts posts.csv --method cooccurrence"
    assert "torhid expand --study out --out out --take-in" in run(line).output
    [name] = pl.read_csv("out/groups.csv")["group"]
    assert CliRunner().invoke(main, [*line.split(), "--leave-out", name]).exit_code == 0
    assert kept() == ["1", "4"]
    again = CliRunner().invoke(main, ["expand", "--study", "out", "--take-in", name])
    assert "new decisions, these were the same posts" in again.output and "(your decision)" in again.output
    assert kept() == ["1", "2", "4"] and study()["groups"][name]["kept"]


@pytest.mark.slow
def test_running_the_first_command_again_loses_no_decision(run):
    line = "expand #flood --posts posts.csv --method cooccurrence"
    run(line)
    [name] = pl.read_csv("out/groups.csv")["group"]
    run(f"{line} --out undecided")
    CliRunner().invoke(main, ["expand", "--study", "out", "--leave-out", name])
    for again in (line, "expand --study undecided"):
        refused = run(again)
        assert refused.exit_code == 1 and "--study out" in refused.output
    assert kept() == ["1", "4"] and name in study()["groups"]
    assert run("expand --study out").exit_code == 0


def test_labels_come_from_a_task(run):
    task = draw_posts(Path("coded").absolute(), torhid.read("posts.csv"), "#flood", size=4)
    task.log("ana").record_all([("3", "relevant", ""), ("4", "irrelevant", "")])
    assert run("expand #flood --posts posts.csv --method seed --labels coded").exit_code == 0
    assert kept() == ["1", "3"]


@pytest.mark.slow
def test_the_key_comes_from_the_environment_and_is_not_stored(run):
    key = "a key for these tests only"
    result = run("expand preterm --method seed --pseudonyms --xlsx", TORHID_PSEUDONYM_KEY=key)
    assert pl.read_excel("out/posts.xlsx")["author"].str.starts_with("user_").all()
    assert key not in result.output + json.dumps(study())


def test_a_live_source_is_expanded(run):
    posts = torhid.sample().to_polars().head(3_000).with_columns(id=pl.int_range(1, 3_001).cast(pl.String))
    with XServer(posts) as server:
        line = f"expand #preterm --method seed --source x --server {server.url} --max-posts 200"
        result = run(f"{line} --source-setting full_archive=true", **server.keys)
    assert result.exit_code == 0, result.output
    assert len(kept()) == torhid.Archive.of(posts).count("#preterm")
    assert study()["input"]["source"]["max_posts"] == 200
    assert "live search" in run("expand --study out --out again").output
    assert not any(key in json.dumps(study()) for key in server.keys.values())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "quote a hashtag"),
        ("#pretrem", "Closest: #preterm"),
        ("flood --posts nowhere.csv", "nowhere.csv"),
        ("flood --posts empty.csv", "empty"),
        ("flood --posts numbers.csv", "text"),
        ("flood --method best", "no method 'best'"),
        ("flood --method seed --set hashtag=3", "Did you mean hashtags"),
        ("flood --method seed --set hashtags=many", "whole number"),
        ("flood --set hashtags", "NAME=VALUE"),
        ("flood --posts posts.csv --method seed --take-in soup", "no group 'soup'"),
        ("flood --take-in soup --leave-out soup", "both taken in and left out"),
        ("flood --source x --leave-out soup", "cannot go with --leave-out"),
        ("flood --cutoff 2", "cut-off"),
        ("flood --since yesterday", "as a time"),
        ("flood --labels nowhere", "no labelling task"),
        ("flood --pseudonyms", "TORHID_PSEUDONYM_KEY"),
        ("flood --archive .", "give it to --posts"),
        ("flood --source x --posts posts.csv", "cannot go with --posts"),
        ("flood --study out", "cannot go with a seed"),
        ("--study posts.csv", "not a study"),
        ("flood --posts posts.csv --out .", "is an input"),
        ("flood --posts nowhere.csv --out .", "posts.csv would be replaced"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_written(run, line, message):
    Path("empty.csv").write_text("")
    Path("numbers.csv").write_text("a,b\n1,2\n")
    result = run(f"expand {line}")
    assert result.exit_code == 1
    assert result.output.splitlines()[-1].startswith("Error: ")
    assert message in result.output.splitlines()[-1]
    assert {path.name for path in Path().iterdir()} == {"posts.csv", "empty.csv", "numbers.csv"}


def test_every_setting_of_every_method_is_listed(run):
    for name in methods.NAMES:
        settings = methods.get(name).settings
        offered, constants = (
            re.findall(r"(?m)^  (\w+)=", run(f"methods {name} {flag}").output) for flag in ("", "--constants")
        )
        assert offered == [each.name for each in settings.offered()]
        assert sorted(offered + constants) == sorted(each.name for each in fields(settings))
        assert f"{name}:\n" in run("methods").output
