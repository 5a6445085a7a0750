"""Tasks and audits as the first release wrote them. The files are spelt out here, apart from today's code."""

import csv
import json
from base64 import b64encode
from dataclasses import replace

import pandas as pd
import pytest
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

import torhid
from torhid.archive.store import Store
from torhid.copies import wording_keys
from torhid.errors import TorhidError
from torhid.evaluation.audit import Audit
from torhid.labels import Task, agreement, draw_posts, read_sheet

SCHEME = {
    "question": "Is this post about the topic?",
    "labels": [
        {
            "name": "relevant",
            "key": "1",
            "meaning": "It is about the topic, whatever its opinion, language or quality.",
        },
        {
            "name": "irrelevant",
            "key": "2",
            "meaning": "It is about something else, even if it uses the topic's words or hashtags.",
        },
    ],
    "unit": "post",
    "codebook": "",
}
WORD = 2**64


def write_task(folder, texts, answers, design=None):
    """`answers` holds each file's rows of id and label. A label of None is an undo."""
    folder.mkdir()
    sample = {post: xxh3_64_hexdigest(text.encode()) for post, text in texts.items()}
    told = {"about": "#flood", "scheme": SCHEME, "audit": design is not None}
    design = design or {"matching": None, "random_state": 0}
    (folder / "task.json").write_text(
        json.dumps({"format_version": 1, **told, "design": design, "sample": sample})
    )
    for name, rows in answers.items():
        lines = [{"format_version": 1, "annotator": name, **told}, {"sample": sample}]
        for post, label in rows:
            said = {"hash": sample[post], "label": label, "note": f"on {post}"} if label else {"undo": True}
            lines.append({"id": post, **said, "by": name, "at": "2026-12-01T09:30:00.000+00:00"})
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def posts_of(texts):
    return torhid.read(pd.DataFrame({"id": list(texts), "text": list(texts.values())}))


def test_answers_undos_and_settlements_open_and_the_task_goes_on(tmp_path):
    texts = {f"p{number}": f"post {number} #flood" for number in range(4)}
    answers = {
        "ana": [("p0", "relevant"), ("p1", "relevant"), ("p1", "unsure"), ("p1", None), ("p2", "unsure")],
        "josé": [("p0", "relevant"), ("p1", "irrelevant")],
        "settled": [("p1", "irrelevant")],
    }
    folder, archive = write_task(tmp_path / "t", texts, answers), posts_of(texts | {"p4": "later"})
    assert Task(folder).relevance(archive) == {"p0": True, "p1": False}
    assert Task(folder).answers(archive)["note"].tolist() == ["on p0", "on p1", "on p2", "on p0", "on p1"]
    assert agreement(Task(folder))["unanimous"][0] == 0.5
    task = draw_posts(folder, archive, "#flood", 5)
    task.log("Ana").record("p4", "relevant")
    assert task.relevance(archive) == {"p0": True, "p1": False, "p4": True}


def test_a_sheet_comes_back_and_its_order_tells_whose_it_is(tmp_path):
    texts = {f"p{number}": f"post {number} #flood" for number in range(12)}
    task = Task(write_task(tmp_path / "t", texts, {"ana": [("p0", "relevant")]}))
    with (tmp_path / "ana.csv").open("w", newline="") as file:
        order = sorted(texts, key=lambda post: xxh3_64_intdigest(f"ana/{post}".encode()))
        rows = [[texts[post], "relevant", "", "", post, "form-04489022", f"id:{post}"] for post in order]
        csv.writer(file).writerows([["text", "label", "note", "details", "id", "form", "torhid_id"], *rows])
    with pytest.raises(TorhidError, match="written for ana, not for ben"):
        read_sheet(task, posts_of(texts), "ben", tmp_path / "ana.csv")
    assert read_sheet(task, posts_of(texts), "ana", tmp_path / "ana.csv") == 11


def test_labels_stay_with_posts_that_are_now_read_better(tmp_path):
    rows = [
        {
            "id": "k1",
            "title": "Levee map",
            "selftext": "Redrawn daily",
            "subreddit": "flood",
            "created_utc": 1e9,
        },
        {
            "id": "k2",
            "title": "Sandbags",
            "selftext": "At the depot",
            "subreddit": "flood",
            "created_utc": 1e9,
        },
        {"id": "k3", "title": "Closed", "selftext": "[removed]", "subreddit": "flood", "created_utc": 1e9},
    ]
    file = tmp_path / "posts.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    first_read = {row["id"]: row["selftext"] for row in rows} | {"text-00-1": "no post at all"}
    folder = write_task(tmp_path / "t", first_read, {"ana": [(post, "relevant") for post in first_read]})
    assert Task(folder).relevance(torhid.read(file)) == {"k1": True, "k2": True, "k3": True}
    with pytest.raises(TorhidError, match="are not in these posts"):
        Task(folder).relevance(torhid.read(file).search("sandbags OR levee"))

    garbled = {"text-01-1": "inunda\xc3\xa7\xc3\xa3o", "text-02-1": "wet <U+0001F30A> <U+0633>"}
    folder = write_task(
        tmp_path / "u", garbled, {"ana": zip(garbled, ["relevant", "irrelevant"], strict=True)}
    )
    assert Task(folder).relevance(posts_of({"a": "inundação", "b": "wet 🌊 س"})) == {"a": True, "b": False}

    (file := tmp_path / "bytes.csv").write_bytes(b"id,text\nb1,\x89\xdb\xcfno\x89\xdb\x9d\n")
    folder = write_task(tmp_path / "v", {"b1": "\x89\xdb\xcfno\x89\xdb\x9d"}, {"ana": [("b1", "relevant")]})
    assert Task(folder).relevance(torhid.read(file)) == {"b1": True}


def test_labels_in_a_time_window_stay_with_mended_posts_and_another_window_is_refused(tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("id,text,date\n" + "".join(f"p{day},post {day},2020-01-{day}\n" for day in range(21, 26)))
    first_read = {"p21": "post 21", "p22": "post 22", "p23": "post 23", "p24": "misread"}
    folder = write_task(tmp_path / "t", first_read, {"ana": [(post, "relevant") for post in first_read]})
    assert set(Task(folder).relevance(torhid.read(file, until="2020-01-25"))) == set(first_read)
    with pytest.raises(TorhidError, match="are not in these posts"):
        Task(folder).relevance(torhid.read(file, until="2020-01-24"))


def first_audit(folder, texts):
    """An audit of the seed's posts, with 32 of them and 48 of the rest. Every label is right."""
    hashes = {post: xxh3_64_intdigest(f"{post}\x1f{text}".encode()) for post, text in texts.items()}
    seeded = [post for post in texts if "#flood" in texts[post]]
    rest = [post for post in texts if post not in seeded]

    def digest(posts):
        return f"{len(posts)}-{sum(map(hashes.get, posts)) % WORD:016x}"

    def lot(post):
        state = xxh3_64_intdigest(f"{digest(seeded)}/0".encode())
        key = (hashes[post] ^ xxh3_64_intdigest(str(state).encode())) * 0x9E3779B97F4A7C15 % WORD
        return (key ^ key >> 32) * 0xD6E8FEB86659FD93 % WORD

    design = {"archive": digest(texts), "seed": "#flood", "method": "seed", "training_labels": 0}
    design |= {"dataset": digest(seeded), "keywords": [], "random_state": 0}
    design["strata"] = {"seed posts": digest(seeded), "left out, the rest": digest(rest)}
    drawn = {post: texts[post] for post in sorted(seeded, key=lot)[:32] + sorted(rest, key=lot)[:48]}
    labels = [(post, "relevant" if "river" in text else "irrelevant") for post, text in drawn.items()]
    return write_task(folder, drawn, {"ana": labels}, design), drawn


def test_an_audit_refuses_a_dataset_with_a_decision_on_a_group(tmp_path):
    texts = {f"p{n}": f"post {n}{' #flood' * (n % 4 == 0)}" for n in range(400)}
    folder, _ = first_audit(tmp_path / "a", texts | {"more": "dam"})
    topic = torhid.expand("#flood", posts_of(texts | {"more": "dam"}), "seed")
    one_post = {"dam": {"kept": True, "wordings": b64encode(wording_keys(topic.archive.tokens())[-1:])}}
    decided = torhid.expand("#flood", topic.archive, "seed", groups=one_post)
    assert len(decided) == len(topic) + 1 and Audit(folder, topic, 80).labelled == 80
    (folder / "strata.parquet").unlink()
    with pytest.raises(TorhidError, match="decision on terms or groups"):
        Audit(folder, decided, 80)


@pytest.mark.slow
@pytest.mark.parametrize("since_then", ["nothing", "a removal", "a method that fits otherwise"])
def test_an_audit_gives_its_figures(tmp_path, since_then):
    texts = {f"p{n}": f"post {n}{' #flood' * (n % 4 == 0)}{' river' * (n % 5 > 0)}" for n in range(400)}
    folder, drawn = first_audit(tmp_path / "a", texts)
    store = Store(tmp_path / "archive", create=True)
    store.add(posts_of(texts).read())
    if since_then == "a removal":
        store.remove(ids=[drawn.popitem()[0]])
    topic, saved = torhid.expand("#flood", torhid.read(store.folder), "seed"), {}
    if since_then == "a method that fits otherwise":
        topic.model.write(tmp_path / "model.npz")
        topic, saved = replace(topic, scores=topic.archive.mask("river") * 1.0), {"model": tmp_path}
        with pytest.raises(TorhidError, match=r"other posts are kept.*model="):
            Audit(folder, topic, 80)
    audit = Audit(folder, topic, 80, **saved)
    kept, left = (
        [("river" in text) for text in drawn.values() if ("#flood" in text) == side] for side in (True, False)
    )
    found, missed = 100 * sum(kept) / len(kept), (len(topic.archive) - 100) * sum(left) / len(left)
    estimates = audit.report().set_index(["selection", "figure"])["estimate"]["dataset"]
    assert estimates[["precision", "recall"]].tolist() == pytest.approx(
        [found / 100, found / (found + missed)]
    )
    assert audit.removed == 80 - len(drawn) and f"all {len(drawn)} posts" in audit.methods()
    assert len(Audit(folder, topic, 100, **saved).task.sample) == 100
