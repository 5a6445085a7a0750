"""The explorer under the hands of someone who is quick, changes their mind, and loses the server."""

import os
import signal
import time
import zipfile
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect
from sources.servers import XServer
from sources.servers.local import invent
from sources.servers.x import problem
from widgets.app import PATIENCE, explore, kept, open_app, press, settle, start_app
from widgets.labelling import give_name, label

import torhid
from torhid.labels import Task
from torhid.topic.study import load

expect.set_options(timeout=PATIENCE)


def write_posts(folder):
    posts = torhid.sample().read().sample(3_000, seed=0).select("id", "created_at", "author", "text")
    posts.write_csv(folder / "posts.csv")
    return folder / "posts.csv"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    write_posts(folder)
    with start_app(folder, "--posts", "posts.csv", env=os.environ | XServer.keys) as address:
        yield folder, address


@pytest.fixture
def page(app, browser):
    opened, faults = open_app(browser, app[1]), []
    opened.on("pageerror", lambda error: faults.append(error))
    yield opened
    opened.close()
    assert not faults


def box(page, name):
    return page.get_by_label(name, exact=True)


def question(page):
    return page.locator(".question p[dir]").inner_text()


def saved_study(folder, page):
    expect(page.locator(".state-saved")).to_have_text("Your decisions are saved")
    return load(folder / page.locator(".footnotes code").inner_text().split()[-1])


def test_a_double_click_is_one_decision_and_undo_takes_back_one_and_leaves_the_keys(app, page):
    explore(page, "#preterm")
    page.locator(".group .choice.reject").first.dblclick()
    assert len(saved_study(app[0], page)["groups"]) == 1
    press(page, "Label", "tab")
    page.locator(".question .accept").dblclick()
    assert list(saved_study(app[0], page)["labels"].values()) == [True]
    page.keyboard.type("nn")
    last = question(page)
    page.keyboard.type("n")
    page.get_by_role("button", name="Undo").click()
    assert question(page) == last
    page.keyboard.type("y")
    assert sorted(saved_study(app[0], page)["labels"].values()) == [False, False, True, True]
    page.get_by_role("button", name="Undo").dblclick()
    assert question(page) == last
    assert sorted(saved_study(app[0], page)["labels"].values()) == [False, False, True]

    press(page, "Hashtags", "tab")
    for shown in (".chips .chip", ".state-saved", ".legend", ".totals"):
        expect(page.locator(shown).last).to_be_in_viewport(ratio=1)
    expect(page.locator(".legend")).to_contain_text("Excludeleave out every post with it")


def test_many_decisions_leave_the_latest_in_view_and_say_how_many_there_are(page):
    explore(page, "#preterm")
    names = page.locator(".group header bdi").all_inner_texts()[:5]
    for name in names:
        press(page, f"Take in: {name}")
    for number in range(12):
        box(page, "Another term").fill(f"#term{number}")
        page.keyboard.press("Enter")
    press(page, "Label", "tab")
    page.keyboard.type("y")
    settle(page)
    page.get_by_role("link", name="Explore").scroll_into_view_if_needed()
    for words in (f"Taken in:{names[-1]}", "#term11", "1 labelled post", "Your decisions are saved"):
        expect(page.locator(".record").get_by_text(words)).to_be_in_viewport(ratio=1)
    expect(page.locator(".question")).to_be_in_viewport(ratio=1)
    press(page, "Show all 17 decisions")
    press(page, f"Take back {names[0]}")
    expect(page.locator(".chip button")).to_have_count(16)
    for chip in page.locator(".chip").all():
        expect(chip).to_be_in_viewport(ratio=1)


def test_the_page_asks_for_a_moved_file_and_offers_to_go_on_with_more_posts(app, page):
    file, lines = app[0] / "here.csv", [f"{number},#moving house on day {number}\n" for number in range(12)]
    file.write_text("id,text\n" + "".join(lines[:9]))
    press(page, "Advanced")
    box(page, "Method").select_option("seed")
    box(page, "Path").fill("here.csv")
    explore(page, "#moving")
    box(page, "Decision").select_option("exclude")
    box(page, "Another term").fill("tea")
    page.keyboard.press("Enter")
    saved_study(app[0], page)
    file.unlink()
    file.with_name("there.csv").write_text("id,text\n" + "".join(lines))
    page.reload()
    box(page, "Where the posts are now").fill("there.csv")
    page.keyboard.press("Enter")
    expect(page.locator(".offer")).to_contain_text("12 now, and there were 9")
    press(page, "Go on with these posts")
    assert (kept(page), box(page, "Path").input_value()) == (12, "there.csv")
    assert saved_study(app[0], page)["exclude"] == ["tea"]


def test_the_form_is_that_of_the_result_after_an_undo_a_failure_and_a_reload(page):
    def state():
        boxes = [box(page, name).input_value() for name in ("Seed", "Posts", "Path", "Method")]
        return [*boxes, page.locator("[name=until]").input_value(), kept(page), page.inner_text(".chips")]

    press(page, "Advanced")
    page.locator("[name=until]").fill("2018-06-10")
    box(page, "Method").select_option("cooccurrence")
    explore(page, "#guncontrol")
    box(page, "Another term").fill("#nicu")
    page.keyboard.press("Enter")
    settle(page)
    before = state()
    assert before[:5] == ["#guncontrol", "path", "posts.csv", "cooccurrence", "2018-06-10"]

    press(page, "Advanced")
    box(page, "Method").select_option("seed")
    page.locator("[name=until]").fill("")
    expect(page.locator(".edited")).to_be_visible()
    press(page, "Explore")
    assert state()[3:5] == ["seed", ""]
    press(page, "Undo")
    assert state() == before

    explore(page, "#guncontorl")
    expect(page.get_by_role("alert")).to_contain_text("Closest")
    assert state() == before
    press(page, "Change what I asked")
    expect(box(page, "Seed")).to_have_value("#guncontorl")
    press(page, "Put back")
    assert state() == before
    page.reload()
    page.locator(".chip").wait_for()
    assert state() == before
    page.get_by_role("button", name="Saved").click()
    expect(page.locator(".saved tr").nth(1)).to_contain_text("posts.csv, until 2018-06-10cooccurrence1 term")


def test_a_long_run_and_a_collection_show_how_far_they_are_and_can_be_stopped(page):
    explore(page, "#XboxE3")
    before = kept(page)
    press(page, "Advanced")
    box(page, "Method").select_option("torhid")
    page.locator("[name=passes]").fill("100000")
    page.get_by_role("button", name="Explore", exact=True).click()
    status = page.get_by_role("status")
    expect(status).to_contain_text("Finding the topic with torhid · Learning topics: ")
    press(page, "Stop")
    assert (kept(page), box(page, "Method").input_value()) == (before, "auto")

    with XServer(invent([f"#flood #river {number}" for number in range(300)])) as server:
        limit = {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(int(time.time()) + 900)}
        server.faults["/search/recent"] += [None, problem(429, "Too Many Requests", headers=limit)]
        box(page, "Posts").select_option("x")
        box(page, "Server").fill(server.url)
        box(page, "Most posts to read").fill("900")
        explore(page, "#flood")
        page.get_by_role("button", name="Collect", exact=True).click()
        expect(status).to_contain_text("rate limit is reached. Trying again in")
        expect(status).to_contain_text("Read 100 posts from X, for about $0.50")
        press(page, "Stop")
        expect(page.locator(".notice.offer")).to_contain_text("The 100 posts collected so far are kept")
        assert (kept(page), box(page, "Seed").input_value()) == (before, "#xboxe3")
        page.reload()
        page.locator(".saved").wait_for()
        press(page, "x-flood: 100 posts")
        explore(page, "#flood")
        assert kept(page) == len(server.sold) == 100


def test_a_decision_whose_run_is_stopped_is_offered_again(app, page):
    press(page, "Advanced")
    box(page, "Method").select_option("torhid")
    page.locator("[name=passes]").fill("20")
    explore(page, "#PlayStationE3")
    box(page, "Another term").fill("#nicu")
    page.keyboard.press("Enter")
    press(page, "Stop")
    expect(page.locator(".held")).to_contain_text("1 decision of yours")
    expect(page.locator(".chip")).to_have_count(0)
    press(page, "Apply")
    assert saved_study(app[0], page)["accept"] == ["#nicu"]


def test_subtopics_are_named_left_out_compared_and_explored(app, page):
    def names():
        settle(page)
        return page.locator(".subtopic header bdi").all_inner_texts()

    explore(page, "#cerebralpalsy, #preterm")
    whole = kept(page)
    press(page, "Describe")
    box(page, "Number of subtopics").fill("4")
    press(page, "Split")
    first, second, third, fourth = names()
    press(page, f"Rename: {second}")
    page.keyboard.type(ours := "<b>Ours</b> $x$ and $y$")
    page.keyboard.press("Enter")
    assert names() == [first, ours, third, fourth]
    press(page, f"Leave out: {first}")
    rest = kept(page)
    assert names() == [ours, third, fourth] and rest < whole

    press(page, "Compare", "tab")
    box(page, "Side A").select_option(ours)
    box(page, "Side B").select_option(third)
    press(page, "Compare")
    expect(page.locator(".sheet")).to_contain_text(f"A is {ours}, with")
    for side, bound in (("A", "until"), ("B", "since")):
        box(page, f"Side {side}").select_option("The whole topic")
        box(page, f"Side {side} {bound}").fill("2018-06-01")
    press(page, "Compare")
    expect(page.locator(".sheet")).to_contain_text("from 2018-06-01, with")
    for tab in ("Compare", "Over time", "Who drives it", "What to collect next"):
        press(page, tab, "tab")
        page.wait_for_function("document.querySelector('.sheet img').naturalWidth > 0")

    press(page, "Subtopics", "tab")
    press(page, f"Explore alone: {ours}")
    assert kept(page) < rest and ours not in names()
    press(page, "Undo")
    assert (names(), kept(page)) == ([ours, third, fourth], rest)


def test_a_whole_study_from_upload_to_audited_dataset_by_two_people_with_a_restart(browser, tmp_path):
    (study := tmp_path / "study").mkdir()
    with start_app(study) as address:
        page = open_app(browser, address)
        box(page, "Posts").select_option("upload")
        box(page, "File to upload").set_input_files(write_posts(tmp_path))
        expect(box(page, "Path")).to_be_visible()
        explore(page, "#preterm")
        page.locator(".group:has(.state.in) .choice.reject").first.click()
        press(page, "Label", "tab")
        page.keyboard.type("yn")
        assert len(saved_study(study, page)["labels"]) == 2
        # The server goes while an answer is on its way.
        page.context.set_offline(True)
        page.keyboard.type("y")
    expect(page.get_by_role("alert")).to_contain_text("Connection lost. Not saved yet: 1 decision")
    expect(page.locator(".question")).to_contain_text("No more questions")
    page.keyboard.type("yyy")
    expect(page.locator(".chips")).to_contain_text("3 labelled posts")
    page.context.set_offline(False)

    port = urlsplit(address).port
    with start_app(study, port=port) as address:
        page.goto(address)
        press(page, "Open preterm")
        press(page, "Apply")
        assert len(saved_study(study, page)["labels"]) == 3
        dataset = kept(page)
        press(page, "Audit")
        page.get_by_label("Posts to label").fill("72")
        press(page, "Start the audit")
        press(page, "Draw more")
        expect(page.get_by_role("alert")).to_contain_text("The audit has 72 posts")
        people = {}
        for name in ("Ana", "Ben"):
            with page.expect_popup() as opened:
                page.get_by_role("link", name="Label this audit").click()
            people[name] = opened.value
            opened.value.set_default_timeout(PATIENCE)
            give_name(opened.value, name)
        for done in range(1, 11):
            for tab in people.values():
                label(tab, answer_to(tab), done)

    with start_app(study, port=port) as address:
        for name, tab in people.items():
            tab.goto(f"{address}&label=posts-preterm-audit")
            expect(tab.locator(".tl-who")).to_have_text(name)
        for done in range(11, 73):
            label(people["Ana"], answer_to(people["Ana"]), done)
        label(people["Ben"], "1" if answer_to(people["Ben"]) == "2" else "2", 11)
        page.goto(address)
        press(page, "Open preterm")
        press(page, "Audit")
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Settle 1 disputed").click()
        opened.value.set_default_timeout(PATIENCE)
        give_name(opened.value, "Ana and Ben")
        label(opened.value, answer_to(opened.value), 1)
        press(page, "Refresh the figures")
        expect(page.locator(".audit")).to_contain_text("72 of 72 sampled posts are labelled")
        expect(page.locator(".audit tr").nth(1)).to_contain_text(f"dataset{dataset:,}")
        with page.expect_download() as download:
            press(page, "Download")
        results = zipfile.ZipFile(download.value.path())
        assert page.inner_text(".paragraph") in " ".join(results.read("audit/audit.txt").decode().split())
    assert len(pl.read_parquet(results.read("posts.parquet"))) == dataset
    assert pl.read_csv(results.read("audit/figures.csv"))["posts"][0] == dataset
    task = Task(study / "data" / "labeled" / "posts-preterm-audit")
    answers = task.answers(torhid.read(tmp_path / "posts.csv"))
    assert answers["annotator"].value_counts().to_dict() == {"ana": 72, "ben": 11}
    assert None not in task.outcomes().values()
    assert len(list(study.glob("explorations/*/study.json"))) == 1
    page.context.close()


def test_in_jupyterlab_a_run_outlasts_a_reload_and_a_lost_decision_is_offered_again(lab, browser):
    write_posts(lab.folder)
    code = "import os, pathlib; pathlib.Path('explorer.pid').write_text(str(os.getpid()))\n"
    lab.write("stop.ipynb", f"{code}from torhid.widgets import Explorer\nExplorer('posts.csv', '#preterm')")
    page = lab.open(browser, "stop.ipynb")
    lab.run_all(page)
    before = kept(page)
    press(page, "Advanced")
    box(page, "Method").select_option("torhid")
    page.locator("[name=passes]").fill("100000")
    page.get_by_role("button", name="Explore", exact=True).click()
    expect(page.locator(".status")).to_contain_text("Learning topics")
    lab.command(page, "docmanager:save")
    page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
    page.reload()
    expect(page.locator(".status")).to_contain_text("Learning topics")
    page.locator(".stop").click()
    settle(page)
    assert (kept(page), box(page, "Method").input_value()) == (before, "auto")

    press(page, "Label", "tab")
    os.kill(int((lab.folder / "explorer.pid").read_text()), signal.SIGKILL)
    page.keyboard.type("y")
    page.locator(".jp-Dialog button.jp-mod-accept").click()
    expect(page.locator(".messages")).to_contain_text("Connection lost. Not saved yet: 1 decision")
    lab.wait_for_kernel(page)
    lab.run_all(page)
    press(page, "Apply")
    assert list(saved_study(lab.folder, page)["labels"].values()) == [True]


def answer_to(tab):
    text = tab.locator(".tl-text").inner_text().lower()
    return "1" if any(word in text for word in ("preterm", "preemie", "nicu", "early")) else "2"
