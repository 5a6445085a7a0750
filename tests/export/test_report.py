import polars as pl
import pytest

import torhid
from torhid.export.report import report_html, samples

MARKUP = (
    '<img src=x onerror="document.title=1"></blockquote><script>document.title=1</script> {{ 7*7 }} &amp;'
)


@pytest.fixture(scope="module")
def preterm():
    return torhid.expand("#preterm", torhid.sample(), model=None)


@pytest.mark.slow
def test_samples_come_from_the_right_posts_whatever_their_order(preterm):
    drawn, kept = samples(preterm, 12), set(preterm.posts["id"])
    assert len(drawn["added"]) == len(drawn["left_out"]) == 12
    assert set(drawn["added"]["id"]) <= kept
    assert not drawn["added"]["reason"].str.startswith("seed").any()
    assert not {*drawn["left_out"]["id"], *drawn["near_misses"]["id"]} & kept
    assert sorted(drawn["near_misses"]["score"]) == sorted(preterm.left_out(12)["score"])
    shuffled = torhid.expand("#preterm", preterm.archive.take(preterm.archive.shuffled()), model=None)
    assert list(samples(shuffled, 12)["added"]["id"]) == list(drawn["added"]["id"])


def test_the_report_shows_everything_and_loads_nothing(preterm, browser):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(report_html(preterm))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert all(url.startswith("data:") for url in requests)
    shown, best = page.inner_text("body"), preterm.hashtags.iloc[0]
    for expected in (f"{len(preterm):,}", "invented", best["spelling"], best["examples"][0]):
        assert expected in shown


def test_the_report_leads_with_the_groups_and_names_its_input_but_no_folder(tmp_path, browser):
    rows = ["1,Wet #flood #river,2026-03-01", "2,A flood,2026-03-02", "3,The #river,2026-03-03", "4,a,b,c,d"]
    (tmp_path / "quillon").mkdir()
    (file := tmp_path / "quillon" / "posts.csv").write_text("\n".join(["id,text,created_at", *rows]))
    topic = torhid.expand("#flood", torhid.read(file, until="2026-04-01"), "cooccurrence")
    [name] = topic.groups["group"]
    page = browser.new_page()
    page.set_content(report_html(topic.refine(groups={name: False})))
    assert page.locator("h2").first.inner_text() == "Groups to check"
    shown = " ".join(page.inner_text("body").split())
    for fact in (
        "2 by a plain search",
        f"{name} 1 1 Left out by you",
        "Input posts.csv",
        "Time window until 2026-04-01",
        "2026-03-01 00:00 to 2026-03-03 00:00 UTC",
        f"Groups left out {name}",
        "Rejected posts.csv, line 5",
    ):
        assert fact in shown
    assert "quillon" not in page.content()


def test_markup_in_untimed_posts_stays_text(browser):
    texts = [f"#flood #river {MARKUP}", f"#river again {MARKUP}", f"elsewhere {MARKUP}"]
    posts = torhid.Archive.of(pl.DataFrame({"id": list("abc"), "text": texts}))
    page = browser.new_page()
    page.set_content(report_html(torhid.expand("#flood", posts, "cooccurrence", exclude='"<b>ad</b>"')))
    shown = page.inner_text("body")
    assert all(text in shown for text in [*texts, "<b>ad</b>", "These posts have no times."])
    assert page.locator("script, img[src=x]").count() == 0
