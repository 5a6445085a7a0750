from datetime import UTC, datetime

import polars as pl
import pytest

import torhid
from torhid.archive import Archive


@pytest.fixture
def plain_pages(monkeypatch):
    """Skip drawing, for tests that save many times and look at neither figure nor report."""
    monkeypatch.setattr("torhid.plots.network.network_svg", lambda graph: b"<svg/>")
    monkeypatch.setattr("torhid.export.report.report_html", lambda topic, *_: topic.summary())


@pytest.fixture(scope="session")
def topic_of():
    def make(texts, seed="#flood", directions=None, **columns):
        frame = pl.DataFrame(
            {
                "id": [str(1612345678901234567 + number) for number in range(len(texts))],
                "text": texts,
                "created_at": [datetime(2026, 3, 1, 0, 30, tzinfo=UTC)] * len(texts),
                "platform": ["x"] * len(texts),
            }
            | columns
        )
        return torhid.expand(seed, Archive.of(frame), "cooccurrence", **(directions or {}))

    return make


@pytest.fixture
def flood(topic_of):
    return topic_of(["Stay dry #flood #river", "The #river is high", "Lunch #soup", "More #soup #lunch"])


@pytest.fixture(scope="session")
def contents():
    return lambda folder: {path.name: path.read_bytes() for path in folder.iterdir()}
