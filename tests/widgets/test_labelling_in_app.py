import pytest
from playwright.sync_api import expect
from widgets.app import PATIENCE, open_app, start_app
from widgets.labelling import give_name, label

import torhid
from torhid.evaluation.audit import Audit
from torhid.labels import draw_posts
from torhid.widgets import Labeller
from torhid.widgets.app import pages

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE)


def test_two_people_label_an_audit_across_a_restart_and_settle_it(tmp_path, browser):
    torhid.sample().read().head(3_000).write_parquet(tmp_path / "posts.parquet")
    topic = torhid.expand("#preterm", torhid.read(tmp_path / "posts.parquet"), "cooccurrence")
    task = Audit(tmp_path / "data" / "labeled" / "our audit", topic, 80).task
    task.log("cy").record_all((item, "relevant", "") for item in task.sample)
    with start_app(tmp_path, "--label") as address:
        ana, ben = open_app(browser, address), open_app(browser, address)
        for page, name in ((ana, "Ana"), (ben, "Ben")):
            page.get_by_role("link", name="our audit").click()
            give_name(page, name)
        for done in (1, 2):
            label(ana, "1", done)
            label(ben, "2", done)
        ana.reload()
        label(ana, "1", 3)
    unanswered = ben.locator(".tl-text").inner_text()
    ben.keyboard.press("2")
    expect(ben.locator(".tl-status")).to_contain_text("not saved yet. There is no reply")
    expect(ben.locator(".tl-status")).to_contain_text("If the app has been stopped")

    with start_app(tmp_path, "--label", "our audit") as address:
        ben.goto(address)
        ben.get_by_role("button", name="ben").click()
        expect(ben.locator(".tl-text")).to_have_text(unanswered)
        label(ben, "2", 3)
        ben.get_by_role("link", name="Label", exact=True).click()
        ben.get_by_role("link", name="Settle 3 disputed").click()
        give_name(ben, "Ben and Cy")
        label(ben, "2", 1)
    given = task.answers(topic.archive).value_counts(["annotator", "label"]).to_dict()
    assert given == {("cy", "relevant"): 80, ("ana", "relevant"): 3, ("ben", "irrelevant"): 3}
    assert list(task.outcomes().values()).count(None) == 2


def test_reading_a_tasks_posts_opens_no_bar_which_the_page_would_show_as_an_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.csv").write_text("text\n#flood\n")
    draw_posts("flood", torhid.read("posts.csv"), "#flood")
    shown = []
    monkeypatch.setenv("QUERY_STRING", "label=flood")
    monkeypatch.setattr(pages, "display", shown.append)
    monkeypatch.setattr("tqdm.auto.tqdm", lambda *_, **bar: pytest.fail(bar["desc"]))
    pages.show({"explorer": {"posts": None}, "tasks": []})
    assert isinstance(shown[-1], Labeller)


def test_a_task_whose_posts_are_unknown_says_how_to_give_them(tmp_path, browser):
    posts = torhid.sample().read().head(5).select("id", "text")
    draw_posts(tmp_path / "elsewhere" / "t", torhid.read(posts), "<b>birth</b>")
    posts.write_csv(tmp_path / "posts.csv")
    with start_app(tmp_path, "--label", "elsewhere/t") as address:
        page = open_app(browser, address)
        expect(page.get_by_role("alert")).to_contain_text("torhid app --posts")
        expect(page.locator("article")).to_contain_text("5 posts on <b>birth</b>")
    with start_app(tmp_path, "--label", "elsewhere/t", "--posts", "posts.csv") as address:
        page.goto(address)
        give_name(page, "Ana")
        label(page, "1", 1)
