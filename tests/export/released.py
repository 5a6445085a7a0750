"""Makes released.zip from the invented sample. Run it with torhid 0.1.0 (commit 5756e80) on the path."""

import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import torhid
from torhid import datasets
from torhid.evaluation.audit import Audit

WINDOW = "2018-05-19", "2018-05-26"


def write(folder):
    corpus = datasets.sample_corpus()
    posts = corpus.archive.between(*WINDOW)
    topic = torhid.expand("#preterm", posts, exclude="#giveaway", random_state=3, keywords=20)
    labels = {topic.left_out(1)["id"][0]: True}
    topic = topic.refine(accept="#preemie", reject="#kangaroo", labels=labels).with_cutoff(0.6)
    topic.save(folder / "results")
    torhid.expand("#preterm", posts.between(until="2018-05-19T08:00")).save(folder / "thin")
    # A text that was encoded twice, which later releases mend.
    table = posts.to_polars().select("id", "text", "created_at").head(800)
    garbled = pl.col("text").str.replace("#preterm", "#preterm beb\xc3\xa9")
    table.with_columns(garbled).write_csv(folder / "garbled.csv")
    torhid.expand("#preterm", torhid.read(folder / "garbled.csv")).save(folder / "mended")
    study = folder / "mended" / "study.json"
    study.write_text(study.read_text().replace(str(folder), "/home/ana"))
    audit, truth = Audit(folder / "audit", topic, 80), corpus.on_topic("preterm")
    rows = corpus.archive.rows_of(audit.task.sample)
    answers = [(post, "relevant" if truth[row] else "irrelevant", "") for post, row in rows.items()]
    audit.task.log("invented").record_all(answers)
    audit.report().to_csv(folder / "report.csv", index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as packed:
        write(Path(scratch))
        for pattern in ("*/study.json", "*/model.npz", "audit/*.json*", "*.csv", "mended/posts.parquet"):
            for file in sorted(Path(scratch).glob(pattern)):
                packed.write(file, file.relative_to(scratch))
