"""Hashtags that X's rules do not find in a text: those in a column, and those of other platforms."""

import polars as pl

from torhid.readers.ids import MISSING
from torhid.text import TAG_CHARACTER, fold, is_hashtag, pieces

#: On these, a hashtag that touches another is none.
STRICT_PLATFORMS = ["x", "bluesky", "mastodon"]

_TAG = rf"[#＃]{TAG_CHARACTER}+"


def listed(column: pl.Series) -> pl.Series:
    """Split cells such as ``#a #b``, ``['a', 'b']``, ``c("a", "b")`` or ``a|b`` into lists of hashtags."""
    # Of an object such as {"text": "a", "indices": [0, 2]}, only the tag is wanted.
    of_objects = column.str.extract_all(r"""["'](?:text|tag|name|title)["']: ?u?["'][^"']+""")
    cells = of_objects.list.join(" ").zip_with(column.str.contains("{", literal=True), column)
    cells = cells.str.replace_all(
        r"""["']\w+["']:|\bu['"]|^c\(|^character\(0\)$|^(?i:false|no hashtags?)$""", " "
    )
    return cells.set(column.is_in(MISSING).fill_null(True), None).str.extract_all(f"{TAG_CHARACTER}+")


def with_tags(posts: pl.DataFrame, stated: pl.Series | None = None) -> pl.DataFrame:
    """Fill `tags` with the hashtags that are glued together in a text, and those `stated` beside it."""
    found = [] if stated is None else [stated.rename("tag").to_frame().with_row_index("row").explode("tag")]
    strict = posts["platform"].is_in(STRICT_PLATFORMS).fill_null(False)
    if not strict.all():
        rows = posts.select("text", "platform").with_row_index("row")
        tagged = rows.filter(~strict & posts["text"].str.contains("[#＃]"))
        if (touching := tagged.filter(pl.col("text").str.contains(r"[^\s!-/][#＃]"))).height:
            found.append(_glued(touching))
    tags = pl.concat(found).filter(pl.col("tag").str.contains(r"\p{L}")) if found else pl.DataFrame()
    if tags.is_empty():
        return posts
    # A second copy of a hashtag would count twice, and a service's list may have lost its accents.
    plain = fold(pl.col("tag")).str.normalize("NFD").str.replace_all("[\u0300-\u036f]", "")
    texts = posts.select("text").with_row_index("row").join(tags, on="row", how="semi")
    written = texts.select("row", tag=pieces(pl.col("text"))).explode("tag").filter(is_hashtag(pl.col("tag")))
    new = (
        tags.with_columns(key=plain)
        .join(
            written.select("row", key=plain.str.slice(1)),
            on=["row", "key"],
            how="anti",
            maintain_order="left",
        )
        .unique(["row", "key"], keep="first", maintain_order=True)
        .group_by("row")
        .agg("tag")
    )
    lists = (
        posts.select("id").with_row_index("row").join(new, on="row", how="left", maintain_order="left")["tag"]
    )
    return posts.with_columns(tags=pl.coalesce("tags", lists))


def _glued(rows: pl.DataFrame) -> pl.DataFrame:
    """Find Weibo's ``#topic#`` and Instagram's ``#a#b#c``, as rows of `row` and `tag`."""
    text, platform = pl.col("text").str.replace_all(r"https?://[!-~]*|&#", " "), pl.col("platform")
    # Chinese text follows its topic without a space, so there it is the even number of signs that tells.
    in_pairs = text.str.contains(r"\p{Han}") & (text.str.count_matches("[#＃]") % 2 == 0)
    tags = (
        pl.when((platform == "weibo").fill_null(in_pairs))
        .then(text.str.extract_all(f"{_TAG}[#＃]"))
        .when(platform.is_null())
        .then(text.str.extract_all(rf"(?:{_TAG})+[#＃]{TAG_CHARACTER}*").list.join(" ").str.extract_all(_TAG))
        .otherwise(text.str.extract_all(_TAG))
    )
    return rows.select("row", tag=tags).explode("tag").with_columns(pl.col("tag").str.strip_chars("#＃"))
