"""Texts as programs garble them, and hashtags as other platforms write them."""

import bz2

import pytest
from readers.writers import json_lines, table

from torhid.readers.streams import zstd

MEANT = "Fumaça 🔥 #incêndio"


def texts(archive):
    return archive.to_polars()["text"].to_list()


@pytest.mark.parametrize(
    "garbled",
    [
        "Fuma<U+00E7>a <U+0001F525> #inc<U+00EA>ndio",
        "Fuma<c3><a7>a <U+D83D><U+DD25> #inc<c3><aa>ndio",
        repr(MEANT.encode()),
        repr(MEANT.encode())[2:-1],
        MEANT.encode("unicode_escape").decode().replace(r"\x", r"\u00"),
        MEANT.encode().decode("latin-1"),
        MEANT.encode().decode("cp1252"),
    ],
)
def test_a_garbled_text_is_mended(garbled, read):
    assert texts(read(table([{"text": garbled}]))) == [MEANT]


def test_a_text_that_only_looks_garbled_is_left(read):
    typed = ["„Viel Spaß“", r"write \u00e9 in JSON", "b'day isn't", "CAFÉ…", "you‰Ûªre", "NÃO", r"C:\users"]
    assert texts(read(table({"text": each} for each in typed))) == typed


def test_windows_1252_is_read_even_where_it_could_pass_for_utf_8(read):
    typed = ["„Viel Spaß“", "«\xa0un bon café\xa0»", "déjà\xa0vu… 5 €", "schön, viel Spaß…", "you‰Ûªre"]
    typed += ["Spaß… schön", "Gruß… Anna", "ISTO É… ótimo", "«\xa0café\xa0» dit-il"]
    assert texts(read(table({"text": each} for each in typed).decode().encode("cp1252"))) == typed


@pytest.mark.parametrize(
    "first",
    ["Gruß… Ivo", "UN CAFÉ…", "„Spaß“ macht's", "engagé·e", "Tomáš", "está…", "TERMINÉ\xa0!", "MAÇÃ…"],
)
def test_windows_1252_is_read_from_its_first_accent(first, read):
    typed = [first, "até AMANHÃ…", "HYVÄ” café…»", "no‰Û\x9d‰Û_"]
    content = "\n".join(["text", *typed]).encode("cp1252", "replace").replace(b"?", b"\x9d")
    assert texts(read(content)) == typed


def test_a_byte_that_windows_lacks_changes_no_other(read):
    assert texts(read(b"text\n\x93no\x94\x9d\nit\x92s\n")) == ["“no”\x9d", "it’s"]


def test_a_few_lines_of_windows_1252_among_utf_8_are_read(read):
    usual, western = ["São João é já", "Việt Nam 홍수 🔥"], ["café… à 5 €"]
    content = "\n".join(["text", *usual, ""]).encode() + western[0].encode("cp1252")
    assert texts(read(content)) == usual + western


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", ""), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]
)
def test_a_cut_character_costs_only_itself(encoding, mark, read, any_blocks):
    whole = f'{mark}[{{"text": "#incêndio🔥 é já"}}, {{"text": "火事 #incêndio"}}]'.encode(encoding)
    emoji = "🔥".encode(encoding)
    assert texts(read(whole.replace(emoji, emoji[:2]), "a.json")) == [
        "#incêndio\ufffd é já",
        "火事 #incêndio",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "inundação é já",
        "это в воде сейчас",
        "火事です 逃げて",
        "سيول في المدينة",
        "홍수 비 와요",
        "גשם ו רוח",
        "lũ ở Việt Nam",
    ],
)
def test_a_lost_byte_costs_only_its_character(text, read, any_blocks):
    whole = text.encode()
    first = next(place for place, byte in enumerate(whole) if byte > 127)
    (found,) = texts(read(b"text\n" + whole[:first] + whole[first + 1 :]))
    assert found.endswith(text[len(whole[:first]) + 1 :])


@pytest.mark.parametrize("pack", [zstd.compress, lambda data: bz2.compress(data, 1)])
def test_any_usual_packing_is_undone(pack, read):
    assert texts(read(pack(b"text\na\n") + pack(b"b\n"), "posts.dat")) == ["a", "b"]


@pytest.mark.parametrize(
    ("platform", "text", "tags"),
    [
        (None, "#山林火灾#消防员到了", ["山林火灾"]),
        (None, "今天#山林火灾##救援#开始", ["山林火灾", "救援"]),
        ("weibo", "#fire#smoke", ["fire"]),
        (None, "#台北#美食#旅行", ["台北", "美食", "旅行"]),
        (None, "Smoke #fire#ash#wind #fire", ["fire", "ash", "wind"]),
        (None, "C# and item#b, https://a.example/p#top#end", []),
        ("instagram", "Smoke#fire#ash", ["fire", "ash"]),
        ("x", "Smoke #fire#ash #wind", ["wind"]),
    ],
)
def test_hashtags_follow_their_platforms_rules(platform, text, tags, read):
    archive = read(json_lines([{"text": text, "platform": platform}]), "a.jsonl")
    assert archive.to_pandas()["hashtags"][0] == tags


def test_weibos_spelling_of_a_seed_works(read):
    archive = read("text\n#山林火灾#消防员到了\n今天\n")
    assert archive.count("#山林火灾#") == archive.count("#山林火灾") == 1


@pytest.mark.parametrize(
    "link", ["pic.twitter.com/Zz9", "pic.x.com/Zz9", "https://t.co/Zz9", "http://a.example"]
)
def test_a_glued_link_is_no_part_of_a_hashtag(link, read):
    assert read(f"text\nSmoke #fire{link}\n").to_pandas()["hashtags"][0] == ["fire"]
