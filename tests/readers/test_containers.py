"""Posts inside wrappers, broken rows, workbooks and folders: all of them, and nothing else."""

import orjson
import pandas as pd
import pytest
from readers import writers
from readers.writers import json_lines

import torhid
from torhid import TorhidError

ROWS = [{"id": 1, "text": "Smoke #fire"}, {"id": 2, "text": "Wind"}]
PAIRS = [("1", "Smoke #fire"), ("2", "Wind")]


def pairs(archive):
    return archive.read(["id", "text"]).rows()


@pytest.mark.parametrize(
    "document",
    [
        {"code": 0, "message": "ok", "id": "request", "data": ROWS},
        {"message": "ok", "payload": {"hits": ROWS}},
        {"data": {"videos": ROWS, "cursor": 2}, "error": {"code": "ok", "message": ""}},
        {"title": "Export", "chats": {"list": [{"name": "a", "id": 9, "messages": [row]} for row in ROWS]}},
        {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": row} for row in ROWS]}},
        {"messages": [ROWS[0] | {"text": ["Smoke ", {"type": "hashtag", "text": "#fire"}]}, ROWS[1]]},
        {"text": "OK", "results": ROWS},
        {"hits": {"hits": [{"_id": "a", "_source": row} for row in ROWS]}},
        pd.DataFrame(ROWS).to_dict("list"),
        *(orjson.loads(pd.DataFrame(ROWS).to_json(orient=o)) for o in ("columns", "index", "split", "table")),
    ],
)
def test_a_wrapper_is_opened(document, read):
    assert pairs(read(orjson.dumps(document, option=orjson.OPT_INDENT_2), "a.json")) == PAIRS


@pytest.mark.parametrize("text", ["text", "message"])
def test_a_post_with_comments_is_no_wrapper(text, read):
    post = {"id": 7, text: "Shelter open", "comments": ROWS}
    assert pairs(read(json_lines([post]), "a.jsonl")) == [("7", "Shelter open")]


def test_a_broken_element_on_one_line_never_leaves_a_small_dataset(read):
    rows = [{"id": number, "text": f"post {number}"} for number in range(50)]
    with pytest.raises(TorhidError, match=r"broken at .*post 1.* on line 1"):
        read(orjson.dumps(rows).replace(b'"post 1"', b'"post 1" oops'), "a.json")
    with pytest.raises(TorhidError, match=r"broken at 'oops"):
        read(b'[{"text": "a"}, oops,\n  {"text": "b"}]', "a.json")
    archive = read(b"".join(map(orjson.dumps, rows)).replace(b'"post 1"', b"oops"), "a.json")
    assert (len(archive), len(archive.account.rejected)) == (49, 1)


def test_an_owners_export_of_instagram_or_facebook_is_read(read):
    twice = "#incêndio#fumo".encode().decode("latin-1")
    posts = [
        {"media": [{"uri": "1.jpg", "creation_timestamp": 1715947500, "title": twice}]},
        {"media": [{"uri": "2.jpg", "creation_timestamp": 1715947501, "title": ""}], "title": twice},
        {"timestamp": 1715947502, "data": [{"post": twice}], "title": "Ines updated her status."},
    ]
    table = read(orjson.dumps(posts), "posts_1.json").to_pandas()
    assert table["hashtags"].tolist() == [["incêndio", "fumo"]] * 3
    assert table["created_at"].dt.second.tolist() == [0, 1, 2]


def test_zeeschuimers_other_shapes_are_whole_posts(read):
    (post,) = writers.posts_of(["Smoke #fire"])
    web = {"id": "5", "taken_at_timestamp": post.epoch, "owner": {"username": post.author}}
    web["edge_media_to_caption"] = {"edges": [{"node": {"text": post.text}}]}
    items = [
        {"source_platform": "instagram.com", "data": web},
        {"source_platform": "twitter.com", "data": writers.v1(post) | {"type": "adaptive"}},
    ]
    rows = read(json_lines(items), "a.ndjson").read(["text", "created_at", "author"]).rows()
    assert rows == [(post.text, post.time, post.author)] * 2


@pytest.mark.parametrize("separator", "\t,|")
def test_an_opening_quote_swallows_no_rows(separator, read, any_blocks):
    rows = [("1", '"We stay', "ines"), ("2", "Wind", "theo"), ("3", "Ash", "una"), ("4", 'a 5"', "vic")]
    content = "".join(separator.join(row) + "\n" for row in [("id", "text", "author"), *rows])
    assert read(content).read(["id", "text", "author"]).rows() == rows


def test_a_line_break_without_quotes_is_joined_or_rejected(read):
    joined = read("id\ttext\tauthor\n1\tSmoke\n\n#fire\tines\n2\tWind\ttheo\n", "a.tsv")
    assert joined.read(["text", "author"]).rows() == [("Smoke\n\n#fire", "ines"), ("Wind", "theo")]
    for rest in ("more #fire", "more smoke, #fire"):
        archive = read(f"id,text\n1,Smoke\n{rest}\n2,Wind\n")
        assert (len(archive), [each.line for each in archive.account.rejected]) == (2, [3])


def test_a_separator_in_a_text_shifts_no_cells(read):
    archive = read("id,text,author,place\n1,Smoke,ines,\n2,1,000 out,theo,\n3,Ash,una,Faro\n")
    assert archive.to_polars()["author"].to_list() == ["ines", "una"]
    assert [each.line for each in archive.account.rejected] == [3]


def test_the_rows_after_a_second_irregular_one_are_read(read):
    rows = [f"{number},post {number},x\n" for number in range(1500)]
    rows[3], rows[1400] = "3,too,many,cells\n", '1400,"Go" she said,x\n'
    assert len(read("id,text,n\n" + "".join(rows))) == 1499


def test_a_codebook_sheet_is_skipped_with_a_notice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        codes = pd.DataFrame({"column": ["id", "text"], "comment": ["Its number", "Its words"]})
        codes.to_excel(book, sheet_name="codes", index=False)
        pd.DataFrame(ROWS).to_excel(book, sheet_name="data", index=False)
    archive = torhid.read(tmp_path / "a.xlsx")
    assert pairs(archive) == PAIRS
    assert "do not look like posts: 'codes'" in " ".join(archive.notices)


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content)
    return torhid.read(folder)


def test_a_folder_gives_its_posts_and_names_its_notes(tmp_path):
    asides = {
        "seeds.txt": "#fire\n#smoke\n",
        "found.txt": "1712345678901234567\n",
        "about the data.txt": "Gathered in May by Ines.\nAsk Theo for more\n",
        "codes.csv": "column,comment\nid,Its number\ntext,Its words\n",
    }
    posts = {
        "licence-plates.csv": "text\na\n",
        "citation needed.json": '[{"text": "b"}]',
        "x.txt": "Go now #fire\n",
    }
    archive = folder_of(tmp_path, asides | posts | {"LICENSE.txt": "Free to use\n"})
    assert sorted(archive.to_polars()["text"]) == ["Go now #fire", "a", "b"]
    assert all(f"{name} looks like notes" in " ".join(archive.notices) for name in asides)


def test_academictwitters_two_files_are_one_page(tmp_path):
    retweet = {"id": "9", "author_id": "1", "text": "RT @theo: Smo…"}
    retweet["referenced_tweets"] = [{"type": "retweeted", "id": "8"}]
    includes = {"users": [{"id": "1", "username": "ines"}], "tweets": [{"id": "8", "text": "Smoke #fire"}]}
    files = {"data_9.json": orjson.dumps([retweet]).decode(), "users_9.json": orjson.dumps(includes).decode()}
    archive = folder_of(tmp_path, files)
    assert archive.read(["id", "author", "text"]).rows() == [("9", "ines", "RT @theo: Smoke #fire")]
    assert torhid.read(archive.origins).digest() == archive.digest()
