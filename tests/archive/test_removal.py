"""Removal reaches everything in an archive's folder, and nothing removed comes back."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest
from click.testing import CliRunner

import torhid
from torhid import TorhidError
from torhid.archive.fates import removed_ids
from torhid.archive.names import author_name
from torhid.archive.store import Store
from torhid.archive.stored_part import writing_beside
from torhid.archive.traces import archives_in
from torhid.cli import main
from torhid.reading import import_posts
from torhid.sources.ledger import Ledger

X_ID = "1612345678901234567"
SECRET = "My daughter is in the intensive care unit at Tarn General, and we are staying with her all week"


def run(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def table(*rows, columns=("id", "text", "author")):
    return pl.DataFrame(rows, schema=list(columns), orient="row")


def column(folder, name="text"):
    return torhid.read(folder).read([name])[name].to_list()


def files_with(folder, word):
    """Search the bytes of every file, and the cells of every part."""

    def content(path):
        return repr(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()

    return [p.name for p in folder.rglob("*") if p.is_file() and word.encode() in content(p).lower()]


@pytest.mark.slow
def test_an_author_goes_from_all_that_a_follower_wrote(tmp_path):
    run("follow", "#preterm", "--replay", "sample", "--archive", tmp_path)
    Store(tmp_path / "live" / "training", create=True).add(torhid.sample().to_polars())
    folders = [tmp_path, *archives_in(tmp_path)]
    held = [torhid.read(each).to_pandas() for each in folders]
    author = sorted(set.intersection(*(set(each["author"]) for each in held)))[0]
    run("remove", "--archive", tmp_path, "--author", author)
    for folder, before in zip(folders, held, strict=True):
        theirs = (before["author"] == author) | before["text"].str.contains(f"RT @{author}:")
        assert column(folder, "id") == before["id"][~theirs].tolist()
        assert Store(folder).add(torhid.sample().to_polars().filter(author=author)).kept == 0
    assert len(folders) == 3


def test_an_archive_started_inside_another_inherits_its_removals(tmp_path):
    posts = table(("1", "a", "ann"), ("2", "b", "bo"))
    import_posts(posts, tmp_path)
    Store(tmp_path).remove(authors="ann")
    import_posts(posts, tmp_path / "no-match")
    assert column(tmp_path / "no-match") == ["b"]


def test_files_derived_from_a_part_go_with_it(tmp_path):
    import_posts([table(("1", "zqxjk", "ann"), ("2", "b", "bo")), table(("3", "c", "cy"))], tmp_path)
    first, second = torhid.read(tmp_path).parts
    for part in (first, second):
        with writing_beside(part.path, "vectors-small.v1.npy") as file:
            file.write(b"numbers")
    Store(tmp_path).remove("1")
    with pytest.raises(OSError, match=first.path.stem), writing_beside(first.path, "vectors-late") as file:
        file.write(b"numbers")
    assert len(first.tokens) == 2
    assert files_with(tmp_path, "numbers") == [f"{second.path.stem}.vectors-small.v1.npy"]
    assert files_with(tmp_path, "zqxjk") == []


def test_ledgers_logs_and_caveats_keep_no_trace(tmp_path):
    uri, other = (f"https://tarn.example/users/{name}/statuses/1" for name in ("kqzjw", "bo"))
    source, folder = tmp_path / "kqzjw_posts.csv", tmp_path / "archive"
    source.write_text(
        f"id,text,author,date\n{uri},a,kqzjw@tarn.example,ring 555 0199\n{other},b,bo,2026-01-01\n"
    )
    import_posts(source, folder)
    ledger = Ledger(folder / "live" / "follow.sqlite")
    followed = [
        [["rain"], "rain", False, {"match": 1}, [uri, other]],
        [["@kqzjw@tarn.example"], "@kqzjw@tarn.example", True, {}, []],
    ]
    ledger.put({"status 1": uri, "status 2": other, "pending": {"witness": uri, "notes": {}}})
    ledger.put({"keywords": {"followed": followed}, "status 3": f"{uri}0"})
    (folder / "follow-log.jsonl").write_text('{"keyword": "@kqzjw@tarn.example"}\n{"keyword": "rain"}\n')
    (folder / "my results").mkdir()
    assert files_with(folder, "555 0199") == ["archive.json"]
    assert "no part of it: my results." in run(
        "remove", "--archive", folder, "--author", "https://tarn.example/@kqzjw"
    )
    assert files_with(folder, "kqzjw") == files_with(folder, "555 0199") == []
    assert ledger.get("keywords") == {"followed": [[["rain"], "rain", False, {"match": 1}, [other]]]}
    assert (ledger.get("status 2"), ledger.get("pending")) == (other, None)
    assert (folder / "follow-log.jsonl").read_text() == '{"keyword": "rain"}\n'
    assert any("could not be read." in notice for notice in torhid.read(folder).notices)


CARRIERS = [
    f"RT @Ann: {SECRET}",
    f"RT @ann: {SECRET[:70]}…",
    f"RT @ann: {SECRET} https://t.…",
    f"So sad RT @ann {SECRET}",
    f"RT @cy: RT @ann: {SECRET[:60]}...",
    f"RT @ann_before: {SECRET}",
    f"Thinking of you « ann: {SECRET} — https://twitter.com/ann/status/{X_ID} »",
]


@pytest.mark.parametrize("request_", [{"ids": X_ID}, {"authors": "ann"}])
def test_retweets_go_and_stay_out(request_, tmp_path):
    staying = ["@ann get well soon", "RT @anna: My daughter is fine", "quoting"]
    others = pl.DataFrame({"text": [*CARRIERS, *staying]}).with_columns(
        author=pl.lit("bo"), quoted_text=pl.when(text="quoting").then(pl.lit(SECRET))
    )
    bare = pl.DataFrame({"id": ["9"], "text": [SECRET], "is_retweet": [True]})
    import_posts([table((X_ID, f"{SECRET} https://t.co/abc", "ann")), others, bare], tmp_path)
    ids = column(tmp_path, "id")
    assert Store(tmp_path).remove(**request_) == len(CARRIERS) + 2
    assert removed_ids([str(tmp_path), "elsewhere"], ids) == set(ids) - set(column(tmp_path, "id"))
    import_posts([others.with_columns(author=pl.lit("di")), bare], tmp_path)
    assert column(tmp_path) == staying * 2
    assert files_with(tmp_path, "intensive") == []


def test_removing_a_retweet_or_a_shared_headline_spares_other_peoples_posts(tmp_path):
    rows = [
        ("1", SECRET, "paper"),
        ("2", SECRET, "ann"),
        *((n, f"RT @paper: {SECRET}", f"u{n}") for n in "34"),
    ]
    import_posts(table(*rows, ("5", "ok", "ann"), ("6", "RT @bo: ok", "cy")), tmp_path)
    Store(tmp_path).remove(["2", "3", "5"])
    assert column(tmp_path, "id") == ["1", "4", "6"]


@pytest.mark.parametrize(
    "identity", ["1.61235E+18", "1612345678901230000", "1612345678901234700", "1612345678901234688"]
)
@pytest.mark.parametrize("more", [{}, {"author": "Ann"}, {"author": "ann", "date": "2023-01-09 04:08"}])
def test_a_copy_with_a_rounded_id_goes_and_stays_out(identity, more, tmp_path):
    time = datetime(2023, 1, 9, 7, 8, 10, tzinfo=UTC)
    whole = pl.DataFrame([{"id": X_ID, "text": "secret #flood", "author": "ann", "date": time}])
    copy = pl.DataFrame([{"id": identity, "text": "secret #flood"} | more])
    import_posts([whole, copy], tmp_path)
    assert Store(tmp_path).remove(X_ID) == 2
    assert import_posts(copy, tmp_path).removed == 1
    others = [("bo", "2023-01-09 07:08"), ("ann", "2023-02-09 07:08"), ("ann", "2023-01-09 07:40")]
    alike = table(*(("1.61235E+18", "secret #flood", *each) for each in others), columns=whole.columns)
    assert import_posts(alike, tmp_path).kept == 3


@pytest.mark.slow
def test_of_posts_that_share_an_id_only_the_authors_own_go(tmp_path):
    rows = [
        (X_ID, "hail", "ann"),
        (X_ID, "hail, retyped", "ann"),
        (X_ID, "a reply", "bo"),
        ("1", "ok", "ann"),
    ]
    import_posts(table(*rows), tmp_path, platform="x")
    Store(tmp_path).remove([X_ID, "1"])
    import_posts(table(("1", "ok", "cy"), ("1", "ok", "ann")), tmp_path, platform="x")
    assert column(tmp_path, "author") == ["bo", "cy"]


def test_a_post_removed_under_a_ruined_id_stays_out_under_its_own(tmp_path):
    import_posts(table(("1.61235E+18", "secret", "ann")), tmp_path)
    Store(tmp_path).remove(column(tmp_path, "id"))
    import_posts(table((X_ID, "secret", "ann"), ("1612345678901234569", "secret", "bo")), tmp_path)
    assert column(tmp_path, "author") == ["bo"]


@pytest.mark.slow
def test_what_matches_nothing_is_an_error_and_bars_nothing(tmp_path):
    import_posts(table(("1", "a", "ann"), ("2", "RT @cy: b", "bo")), tmp_path)
    before = (tmp_path / "archive.json").read_bytes()
    said = run("remove", "--archive", tmp_path, "--author", "Anne", "--id", 7, code=1)
    assert "matches the id 7 or the author Anne. Nothing was removed." in said
    assert ((tmp_path / "archive.json").read_bytes(), removed_ids([str(tmp_path)], ["7"])) == (before, None)
    with pytest.raises(TorhidError, match=r"the id 7\. The rest matched: 2 posts removed"):
        Store(tmp_path).remove(["1", "7"], ["cy"])
    assert Store(tmp_path).remove(["1"], ["cy"]) == 0
    run("remove", "--archive", tmp_path, "--author", "di", "--remember-absent")
    import_posts(table(("7", "c", "anne"), ("8", "d", "di")), tmp_path)
    assert column(tmp_path) == ["c"]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("https://twitter.com/Ann/", "ann"),
        ("x.com/@ann?s=21&t=abc", "ann"),
        (f"https://mobile.twitter.com/ann/status/{X_ID}", "ann"),
        ("https://twitter.com/#!/ann", "ann"),
        ("https://x.com/i/user/4400123", "4400123"),
        ("https://x.com/intent/user?screen_name=ann", "ann"),
        ("https://www.facebook.com/profile.php?id=4400123", "4400123"),
        ("https://bsky.app/profile/ann.bsky.social", "ann.bsky.social"),
        ("https://ann.bsky.social", "ann.bsky.social"),
        ("https://bsky.app/profile/did:plc:abc", "did:plc:abc"),
        ("https://tarn.example/users/ann", "ann@tarn.example"),
        ("https://tarn.example/@ann@other.example", "ann@other.example"),
        ("https://www.tiktok.com/@ann.b", "ann.b"),
        ("https://old.reddit.com/user/ann/", "ann"),
        ("u/Ann", "ann"),
        (4400123, "4400123"),
    ],
)
def test_an_author_may_be_named_in_many_ways(written, name):
    assert author_name(written) == name


@pytest.mark.slow
@pytest.mark.parametrize("author", ["4400123", 4400123, "https://x.com/Ann"])
def test_an_accounts_number_and_handle_stand_for_each_other(author, tmp_path):
    tweet = {"id_str": X_ID, "text": "a", "user": {"id_str": "4400123", "screen_name": "ann"}}
    (tmp_path / "a.jsonl").write_text(json.dumps(tweet))
    numbered = table(("2", "b", 4400123), ("3", "c", 4400124), columns=("id", "text", "author_id"))
    sources = [tmp_path / "a.jsonl", numbered, table(("4", "d", "ann"), ("5", "RT @ann: e", "bo"))]
    import_posts(sources, tmp_path / "archive")
    assert Store(tmp_path / "archive").remove(authors=author) == 4
    assert import_posts(sources, tmp_path / "archive").removed == 4
    assert column(tmp_path / "archive") == ["c"]


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("ids", f"id\n{X_ID}\n2\n"),
        ("ids", f"to delete\n{X_ID}\n2\n"),
        ("ids", f"Reason;Tweet ID\nasked;'{X_ID}\nasked;2\n"),
        ("ids", f',tweet_ids\n0,"{X_ID}"\n1,2\n'),
        ("ids", f"https://x.com/ann/status/{X_ID}?s=20\n2"),
        ("ids", {"asked": [1, 3], "id": [X_ID, "2"]}),
        ("authors", "date,username\n2026-01-01,@ann\n2026-01-02,bo\n"),
        ("authors", "ann\nhttps://x.com/bo\n"),
    ],
)
def test_a_list_may_be_a_table(option, content, tmp_path):
    folder, path = tmp_path / "archive", tmp_path / ("list.xlsx" if isinstance(content, dict) else "list.csv")
    import_posts(table((X_ID, "a", "ann"), ("2", "b", "bo"), ("1", "c", "cy")), folder)
    if isinstance(content, dict):
        pl.DataFrame(content).write_excel(path)
    else:
        path.write_text(content, encoding="utf-8-sig")
    run("remove", "--archive", folder, f"--{option}-from", path)
    assert column(folder) == ["c"]
