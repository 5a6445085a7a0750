"""The one post schema, onto which every file format and service is mapped."""

from datetime import UTC, date, datetime

import polars as pl

from torhid.errors import TorhidError

#: `id` is unique within an archive. `tags` holds hashtags that a service keeps outside the text.
SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "text": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "author": pl.String(),
        "lang": pl.String(),
        "platform": pl.String(),
        "is_retweet": pl.Boolean(),
        "tags": pl.List(pl.String()),
    }
)

#: The `platform` of generated posts. It travels with them, so that they are marked wherever they show.
INVENTED = "invented"

Moment = datetime | date | str


def conform(frame: pl.DataFrame) -> pl.DataFrame:
    """Put the schema's columns first, adding the missing ones as nulls. Other columns follow unchanged."""
    given = frame.schema
    return frame.with_columns(
        (pl.col(name) if name in given else pl.repeat(None, pl.len())).cast(kind).alias(name)
        for name, kind in SCHEMA.items()
        if given.get(name) != kind
    ).select(*SCHEMA, *(name for name in frame.columns if name not in SCHEMA))


def to_utc(moment: Moment) -> datetime:
    """Read a date or time. One without a zone is UTC, never the machine's zone.

    >>> to_utc("2026-03-01T00:30+02:00").isoformat()
    '2026-02-28T22:30:00+00:00'
    """
    try:
        parsed = moment if isinstance(moment, datetime) else datetime.fromisoformat(str(moment).strip())
    except ValueError:
        raise TorhidError(
            f"Cannot read {moment!r} as a time. Write it like 2026-03-01 or 2026-03-01T14:30+02:00."
        ) from None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def within(since: Moment | None, until: Moment | None) -> pl.Expr:
    """Select posts from `since` up to, but not at, `until`. Untimed posts are outside any window."""
    inside = pl.lit(True)
    if since is not None:
        inside &= pl.col("created_at") >= to_utc(since)
    if until is not None:
        inside &= pl.col("created_at") < to_utc(until)
    return inside.fill_null(False)
