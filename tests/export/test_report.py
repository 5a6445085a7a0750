import polars as pl
import pytest

import torhid
from torhid.export.report import report_html, samples

MARKUP = (
    '<img src=x onerror="document.title=1"></blockquote><script>document.title=1</script> {{ 7*7 }} &amp;'
)


@pytest.fixture(scope="module")
def preterm():
    return torhid.expand("#preterm", torhid.sample())


def test_samples_come_from_the_right_posts_whatever_their_order(preterm):
    drawn, kept = samples(preterm, 12), set(preterm.posts["id"])
    assert len(drawn["added"]) == len(drawn["left_out"]) == 12
    assert set(drawn["added"]["id"]) <= kept
    assert not drawn["added"]["reason"].str.startswith("seed").any()
    assert not {*drawn["left_out"]["id"], *drawn["near_misses"]["id"]} & kept
    assert sorted(drawn["near_misses"]["score"]) == sorted(preterm.left_out(12)["score"])
    shuffled = torhid.expand("#preterm", preterm.archive.take(preterm.archive.shuffled()))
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


def test_markup_in_untimed_posts_stays_text(browser):
    texts = [f"#flood #river {MARKUP}", f"#river again {MARKUP}", f"elsewhere {MARKUP}"]
    posts = torhid.Archive.of(pl.DataFrame({"id": list("abc"), "text": texts}))
    page = browser.new_page()
    page.set_content(report_html(torhid.expand("#flood", posts, "cooccurrence", exclude='"<b>ad</b>"')))
    shown = page.inner_text("body")
    assert all(text in shown for text in [*texts, "<b>ad</b>", "These posts have no times."])
    assert page.locator("script, img[src=x]").count() == 0
