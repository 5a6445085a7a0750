import json
import re
import zipfile
from dataclasses import replace

import polars as pl
import pytest
from click.testing import CliRunner

import torhid
from torhid import TorhidError
from torhid.cli import main
from torhid.export import share
from torhid.export.pseudonyms import Pseudonyms, pseudonymous
from torhid.labels import draw_posts, draw_terms
from torhid.rerunning import rerun
from torhid.spreadsheet import restore
from torhid.topic.model import recorded_decision

KEY = "a key for these tests only"
LINK = "https://link_[0-9a-f]{16}"
POSTS = pl.DataFrame(
    [
        ("1", "RT @Nurse_Odile: clinic is flooded #flood #river", "quillon", "Quillon Marsh"),
        ("2", "Thanks ＠quillon! https://twitter.com/nurse_odile/status/9 #river", "nurse_odile", "Odile"),
        ("at://did:plc:zq7zorvik/app.bsky.feed.post/3k", "@my-tansy.bsky.social #flood", "bram.example", ""),
        (
            "https://a.example/users/zorvik/statuses/5",
            "mail odile@clinic.example #flood",
            "zorvik@a.example",
            "",
        ),
        ("5", "Soup for lunch, says @quillon", "tansy", ""),
    ],
    ["id", "text", "author", "display_name"],
    orient="row",
).with_columns(likes=7, platform=pl.lit("x"), is_retweet=False, tags=pl.lit(None, pl.List(pl.String)))
NAMES = ["odile", "quillon", "zorvik", "tansy", "bram.example"]


@pytest.fixture
def topic(tmp_path):
    (tmp_path / "quillon").mkdir()
    POSTS.write_parquet(tmp_path / "quillon" / "posts.parquet")
    archive = torhid.read(tmp_path / "quillon" / "posts.parquet")
    archive.notices.append("Rejected /home/quillon/posts.csv, line 3: its time is 'Odile'.")
    labels = {POSTS["id"][2]: True}
    return torhid.expand(["#flood", "@nurse_odile"], archive, "cooccurrence", labels=labels)


def found_in(path, words):
    text = text_of(path)
    return [word for word in words if word in text]


def text_of(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).write_json().lower()
    if path.suffix == ".xlsx":
        book = zipfile.ZipFile(path)
        return b"".join(map(book.read, book.namelist())).decode().lower()
    return path.read_text("utf-8").lower()


@pytest.mark.slow
def test_no_file_holds_a_name_or_the_key(tmp_path, topic):
    out = topic.save(tmp_path / "out", xlsx=True)
    assert all(name in text_of(out / "report.html") for name in ("odile", "quillon"))
    topic.save(out, xlsx=True, pseudonym_key=KEY, keep_columns=["likes"])
    for path in out.iterdir():
        assert not found_in(path, [*NAMES, KEY]), path.name
    posts = pl.read_parquet(out / "posts.parquet")
    assert posts["likes"].to_list() == [7] * len(topic)
    first, second = posts.head(2).to_dicts()
    assert first["text"] == f"RT @{second['author']}: clinic is flooded #flood #river"
    assert first["reason"] == f"seed: #flood, @{second['author']}"
    assert re.fullmatch(f"Thanks ＠{first['author']}! {LINK} #river", second["text"])
    with pytest.raises(TorhidError, match="hides accounts"):
        rerun(out, topic.archive)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "tweetretriever", "f-torhid"])
def test_a_method_that_learns_names_leaks_none_and_counts_the_same(tmp_path, method):
    frame = torhid.sample().to_polars().head(6_000)
    names = "@quillon @my-zorvik.bsky.social odile@clinic.example "
    seeded = pl.col("text").str.contains("(?i)#preterm")
    frame = frame.with_columns(text=pl.when(seeded).then(names + pl.col("text")).otherwise("text"))
    topic = torhid.expand("#preterm", torhid.Archive.of(frame), method)
    out = topic.save(tmp_path / "out", pseudonym_key=KEY)
    for path in out.iterdir():
        assert not found_in(path, [*NAMES[:3], *topic.posts["author"]]), path.name
    assert pl.read_parquet(out / "posts.parquet")["id"].to_list() == list(topic.posts["id"])
    assert pl.read_csv(out / "hashtags.csv")["posts"].to_list() == list(topic.hashtags["posts"])
    ordinary = set(topic.keywords["keyword"]) & {"premature", "babies", "weeks", "born", "neonatal"}
    assert ordinary <= set(pl.read_csv(out / "keywords.csv")["keyword"])
    share(topic.save(tmp_path / "named"), tmp_path / "public")
    assert not found_in(tmp_path / "public" / "keywords.csv", NAMES[:3])


@pytest.mark.parametrize(
    ("text", "account", "after"),
    [
        ("@Ann.Thanks", "ann", ".Thanks"),
        ("@ann...well", "ann", "...well"),
        ("@ann-thanks", "ann", "-thanks"),
        ("@annさん", "ann", "さん"),
        ("@ann.lee.", "ann.lee", "."),
        ("@ann-lee.bsky.social!", "ann-lee.bsky.social", "!"),
        ("@ann@a.example hi", "ann@a.example", " hi"),
        ("@José, hi", "josé", ", hi"),
        ("@小明 hi", "小明", " hi"),
        ("@小明-99：hi", "小明-99", "：hi"),
        ("@Nguyễn_Trãi hi", "nguyễn_trãi", " hi"),
        ("@josé.garcía!", "josé.garcía", "!"),
        ("@अनीता hi", "अनीता", " hi"),
    ],
)
def test_a_mention_gets_its_authors_pseudonym(text, account, after):
    assert Pseudonyms(KEY).in_text(text) == f"@{Pseudonyms(KEY).of(account)}{after}"


@pytest.mark.parametrize(
    "link",
    [
        "https://www.linkedin.com/in/odile-marsh-12/",
        "reddit.com/user/odile",
        "t.me/odile",
        "HTTP://VK.COM/ODILE",
        "youtube.com/@odile",
        "youtube.com/c/Odile",
        "odile.bsky.social",
        "Odile.Bsky.Social",
        "odile-marsh.example",
        "OdileMarsh.COM",
        "www.odile.fr",
        "odilé.example:8080/~odile",
        "https://facebook.com/people/Odile-Marsh/1000123/",
        "facebook.com/profile.php?id=1000123",
        "forum.example?member=odile",
        "instagram.com/stories/odile/55",
        "https://twitter.com/intent/user?screen_name=odile",
        "https://weibo.example/n/小明",
        "https://odile:secret@a.example/wiki/Odile_(nurse)#bio",
        "at://did:plc:odile/app.bsky.feed.post/3k",
    ],
)
@pytest.mark.parametrize(("before", "after"), [("See ", ". Thanks"), ("(", ")"), ("見て", "。")])
def test_every_link_is_replaced_whole(link, before, after):
    coded = Pseudonyms(KEY).in_column(pl.Series("text", [f"{before}{link}{after}"]))[0]
    assert re.fullmatch(f"{re.escape(before)}{LINK}{re.escape(after)}", coded)


@pytest.mark.parametrize(
    "address",
    [
        "josé.garcía@example.org",
        "jose\u0301.garci\u0301a@example.org",
        "o'brien+news@clínica.example",
        "иван.петров@почта.рф",
        "小明@example.org",
        "ann＠example.org",
        "did:web:odile.example",
    ],
)
def test_an_address_is_replaced_whole(address):
    coded = Pseudonyms(KEY).in_column(pl.Series("text", [f"Mail: {address}."]))[0]
    assert coded == f"Mail: {Pseudonyms(KEY).of(address)}."


def test_a_reddit_mention_gets_its_authors_pseudonym():
    odile = Pseudonyms(KEY).of("odile-9")
    assert Pseudonyms(KEY).in_text("u/Odile-9 and /u/odile-9") == f"u/{odile} and /u/{odile}"


def test_words_glued_to_a_link_or_a_mention_stay():
    coded = Pseudonyms(KEY).in_text("Thanks.http://a.example/b #stormhttps://t.me/c so.@ann.lee")
    assert re.fullmatch(rf"Thanks\.{LINK} #storm{LINK} so\.@user_\w+", coded)


def test_ordinary_text_stays():
    text = "Wet.Very wet...and cold, e.g. 3.5/10 at 5p.m. in the U.S.A. and/or #flood, meet @ noon"
    assert Pseudonyms(KEY).in_text(text) == text


def test_links_in_a_kept_list_are_replaced_as_in_the_text():
    links = pl.Series("links", [["t.me/odile", "plain"], None, []])
    coded = Pseudonyms(KEY).in_text("t.me/odile")
    assert Pseudonyms(KEY).in_column(links).to_list() == [[coded, "plain"], None, []]


@pytest.mark.slow
@pytest.mark.parametrize(
    "post", ["https://t.me/odile/5", "odile/5", "1000123_456", "-77_9", "at://did:plc:a/b"]
)
def test_an_id_with_an_account_is_published_only_on_request(tmp_path, topic_of, plain_pages, post):
    topic = topic_of(["#flood", "#flood too"], id=["1", post], directions={"labels": {post: True}})
    task = draw_posts(tmp_path / "task", topic.archive, "#flood")
    task.log("ana").record(post, "relevant")
    out, public = topic.save(tmp_path / "out"), tmp_path / "public"
    share(out, public, [task.folder])
    coded = topic.save(tmp_path / "coded", pseudonym_key=KEY)
    for path in (*public.iterdir(), *coded.iterdir()):
        assert not found_in(path, [post]), path.name
    assert set(pl.read_csv(public / "post-ids.csv")["id"]) == {"1", "withheld-1"}
    assert pl.read_csv(public / "labels.csv")["id"].to_list() == ["withheld-1"]
    result = CliRunner().invoke(main, ["share", str(out), "--out", str(public), "--account-ids"])
    assert "knows who posted" in result.output
    assert set(restore(pl.read_csv(public / "post-ids.csv"))["id"]) == {"1", post}
    assert rerun(public, topic.archive).posts.equals(topic.posts)


def test_a_notice_that_quotes_a_piece_of_a_name_hides_it(topic):
    notices = ("Dropped as noisy: odile, clinic, @quillon.",)
    noisy = replace(topic, notices=notices, finding=replace(topic.finding, notices=notices))
    odile, quillon = map(Pseudonyms(KEY).of, ["odile", "quillon"])
    assert pseudonymous(noisy, KEY)[1]["notices"] == [f"Dropped as noisy: {odile}, clinic, @{quillon}."]


@pytest.fixture
def decided(topic_of):
    """A topic whose one group, which was left out, is named after an address."""
    texts = ["#flood #river", *(f"#river odilé@quillon.example {word}" for word in "abcdef"), "#river rising"]
    topic = topic_of([*texts, *["Soup"] * 20])
    [name] = topic.groups["group"]
    assert "odilé" in name
    return topic.refine(groups={name: False})


@pytest.mark.slow
def test_a_group_named_after_an_address_gives_neither_away(tmp_path, decided):
    coded = decided.save(tmp_path / "coded", pseudonym_key=KEY)
    share(decided.save(tmp_path / "out"), tmp_path / "public")
    for path in (*coded.iterdir(), *(tmp_path / "public").iterdir()):
        assert not found_in(path, ["odil", "quillon"]), path.name
    study = json.loads((coded / "study.json").read_text())
    [(name, decision)] = study["groups"].items()
    assert Pseudonyms(KEY).of("odilé") in name
    # Only the wording of "#river rising" is left: the others would confirm a guess at the address.
    assert len(recorded_decision(decision).wordings) == 1 and study["redacted"]
    assert rerun(tmp_path / "public", decided.archive).posts.equals(decided.posts)


def test_a_shared_study_hides_a_groups_posts_where_it_withholds_their_ids(tmp_path, topic_of, plain_pages):
    topic = topic_of(["#flood #river", "#river up"], id=["odile/1", "odile/2"])
    share(topic.refine(groups={topic.groups["group"][0]: True}).save(tmp_path / "out"), tmp_path / "public")
    study = json.loads((tmp_path / "public" / "study.json").read_text())
    assert study["groups"] == {"group 1": {"kept": True, "wordings": "", "with_seed": False}}
    assert study["redacted"]


def test_an_id_made_from_the_text_and_author_is_replaced(tmp_path, plain_pages):
    topic = torhid.expand("#flood", pl.DataFrame({"text": ["#flood"], "author": ["ann"]}), "seed")
    assert topic.posts["id"][0] not in text_of(topic.save(tmp_path, pseudonym_key=KEY) / "posts.csv")


def test_pseudonyms_depend_on_a_long_key(tmp_path, topic):
    assert Pseudonyms(KEY).of("ann") != Pseudonyms(KEY + "!").of("ann")
    with pytest.raises(TorhidError, match="16 characters"):
        topic.save(tmp_path / "out", pseudonym_key="")
    with pytest.raises(TorhidError, match="no column 'like'"):
        topic.save(tmp_path / "out", pseudonym_key=KEY, keep_columns=["like"])


def test_shared_files_hold_ids_terms_and_labels_and_nothing_personal(tmp_path, topic, plain_pages):
    posts = draw_posts(tmp_path / "coded", topic.archive, "#flood", size=5)
    posts.log("marisol").record_all([("1", "relevant", "a private note"), ("2", "relevant", "")])
    posts.log("henrike").record_all([("1", "relevant", ""), ("2", "irrelevant", "")])
    terms = draw_terms(tmp_path / "terms", ["#river", "@quillon"], "#flood")
    terms.log("marisol").record_all([("#river", "neutral", ""), ("@quillon", "relevant", "")])
    out, public = topic.save(tmp_path / "out"), tmp_path / "public"
    tasks = ["--labels", str(posts.folder), "--labels", str(terms.folder)]
    result = CliRunner().invoke(main, ["share", str(out), "--out", str(public), *tasks])
    assert "2 ids name their author" in result.output
    secrets = [*NAMES, "marisol", "henrike", "private", "clinic", str(tmp_path).lower()]
    for path in public.iterdir():
        assert not found_in(path, secrets), path.name
    assert pl.read_csv(public / "post-ids.csv")["id"].to_list() == ["1", "2", "withheld-1", "withheld-2"]
    assert pl.read_csv(public / "hashtags.csv")["hashtag"].to_list() == ["#river"]
    labels = pl.read_csv(public / "labels.csv").select("id", "label", "annotator_1", "annotator_2")
    assert labels.rows() == [
        ("1", "relevant", "relevant", "relevant"),
        ("2", "disputed", "irrelevant", "relevant"),
        ("#river", "neutral", "neutral", None),
    ]
    assert json.loads((public / "study.json").read_text())["redacted"]


def test_a_shared_study_gives_the_same_posts(tmp_path, flood, plain_pages):
    assert share(flood.save(tmp_path / "out"), tmp_path / "public") == []
    assert rerun(tmp_path / "public", flood.archive).posts.equals(flood.posts)


def test_sharing_never_replaces_the_results(tmp_path, flood, plain_pages, contents):
    before = contents(flood.save(tmp_path))
    with pytest.raises(TorhidError, match="would be replaced"):
        share(tmp_path, tmp_path)
    assert contents(tmp_path) == before
