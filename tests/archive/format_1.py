"""Writes archives in format 1, as torhid 0.1.0 did. It must use none of today's code."""

import json
from collections import Counter
from datetime import datetime

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

SCHEMA = {
    "id": pl.String,
    "text": pl.String,
    "created_at": pl.Datetime("us", "UTC"),
    "author": pl.String,
    "lang": pl.String,
    "platform": pl.String,
    "is_retweet": pl.Boolean,
    "tags": pl.List(pl.String),
}


def post(identity, text, time=None, author=None, platform=None):
    """An id of None is made up, and one that ends in ~ was that of an earlier post."""
    moment = time and datetime.fromisoformat(f"{time}Z")
    return {"id": identity, "text": text, "created_at": moment, "author": author, "platform": platform}


def _content(row, text):
    time = row["created_at"] and str(int(row["created_at"].timestamp()) * 10**6)
    return xxh3_64_hexdigest("\x1f".join([text.strip(), row["author"] or "", time or ""]).encode())


def with_ids(posts):
    twins = Counter()
    for row in posts:
        if row["id"] is None:
            twins[code := _content(row, row["text"])] += 1
            yield row | {"id": f"text-{code}-{twins[code]}"}
        elif row["id"].endswith("~"):
            yield row | {"id": row["id"] + _content(row, row["text"] + (row["platform"] or ""))}
        else:
            yield row


def _keys(row):
    if row["id"].replace("_", "").isdigit() and len(row["id"]) >= 15:
        return [f"id:{row['id']}"]
    return [f"used:{row['id']}", f"post:{row['id'].partition('~')[0]} {row['text'].strip()}"]


def write(folder, posts, removed=None, caveats=()):
    """Store the posts, but for the one in the place `removed`, which is barred."""
    rows, part, record = list(with_ids(posts)), f"{'a' * 32}.parquet", None
    (folder / "parts").mkdir(parents=True)
    if removed is not None:
        record = f"{'b' * 32}.removed"
        keys = sorted(xxh3_64_intdigest(key.encode()) for key in _keys(rows.pop(removed)))
        np.array(keys, "<u8").tofile(folder / "parts" / record)
    if rows:
        pl.DataFrame(
            rows, SCHEMA | {name: pl.String for name in rows[0] if name not in SCHEMA}
        ).write_parquet(folder / "parts" / part, compression="lz4", statistics=False)
    listed = {"parts": [part] if rows else [], "removed": record, "caveats": dict.fromkeys(caveats, 1)}
    (folder / "archive.json").write_text(
        json.dumps({"kind": "torhid archive", "format": 1} | listed, indent=1)
    )
