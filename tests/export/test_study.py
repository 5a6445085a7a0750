import json
import shutil
import zipfile
from io import BytesIO

import numpy as np
import pytest

import torhid
from torhid import TorhidError
from torhid.archive.store import Store
from torhid.export import share
from torhid.export.report import report_html
from torhid.meaning.files import DEFAULT_MODEL, folder_of
from torhid.rerunning import rerun
from torhid.topic.study import save_study
from torhid.widgets.explorer.transfer import zipped_results

pytestmark = pytest.mark.usefixtures("plain_pages")


@pytest.fixture
def project(tmp_path):
    """A folder with two files of posts, whose text column needs an option, and a saved study of them."""
    folder = tmp_path / "project"
    folder.mkdir()
    posts = torhid.sample().to_polars().select("id", "created_at", said="text", text="author").head(4_000)
    posts.head(2_000).write_csv(folder / "a.csv")
    posts.tail(2_000).write_csv(folder / "b.csv")
    archive = torhid.read(folder / "*.csv", text_column="said").between("2018-05-19", None)
    topic = torhid.expand("#preterm", archive, exclude="#giveaway", random_state=3, model=None)
    asked = topic.left_out(1)["id"][0]
    topic = topic.refine(groups={topic.groups["group"][0]: not topic.groups["kept"][0]})
    topic = topic.refine(accept="#preemie", reject="#health", labels={asked: True}).with_cutoff(0.7)
    topic.save(folder / "out")
    return folder, topic


def edit(out, **changes):
    study = json.loads((out / "study.json").read_text())
    (out / "study.json").write_text(json.dumps(study | changes))


@pytest.mark.slow
def test_every_decision_is_run_again_after_the_project_has_moved(project, tmp_path):
    folder, topic = project
    again = rerun(folder.rename(tmp_path / "moved") / "out")
    assert again.posts.equals(topic.posts)
    assert (again.request, again.cutoff) == (topic.request, 0.7)


@pytest.mark.slow
def test_a_study_file_finds_its_input_from_another_folder(project, tmp_path):
    folder, topic = project
    assert rerun(shutil.copy(folder / "out" / "study.json", tmp_path)).posts.equals(topic.posts)


@pytest.mark.slow
def test_a_study_holds_the_way_to_its_input_and_no_full_path(project, tmp_path):
    folder, topic = project
    study = (folder / "out" / "study.json").read_text()
    assert [file["relative"] for file in json.loads(study)["input"]["files"]] == ["../a.csv", "../b.csv"]
    downloaded = zipfile.ZipFile(BytesIO(b"".join(zipped_results(topic)))).read("study.json").decode()
    for text in (study, downloaded, json.dumps(topic.study), save_study(topic, folder / "x").read_text()):
        assert "a.csv" in text
        assert tmp_path.name not in text


@pytest.mark.slow
def test_no_way_to_an_input_leads_through_a_home_folder(project, tmp_path, monkeypatch, remembered_paths):
    folder, topic = project
    monkeypatch.setattr("pathlib.Path.home", lambda: folder)
    out = topic.save(tmp_path / "elsewhere")
    assert folder.name not in (out / "study.json").read_text()
    assert rerun(out).posts.equals(topic.posts)
    shutil.rmtree(remembered_paths)
    with pytest.raises(TorhidError, match=r"a\.csv is missing\. Say where"):
        rerun(out)


@pytest.mark.slow
def test_a_setting_that_is_a_folder_is_saved_by_name_and_found_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts, history = torhid.sample().take(np.arange(3_000)), tmp_path / "quillon" / "runs"
    for _ in range(2):
        topic = torhid.expand("#preterm", posts, "torhid", history=history)
    study = (topic.save("out") / "study.json").read_text()
    assert "earlier runs in runs" in study
    assert "quillon" not in study
    assert rerun("out", posts, allow_changes=True).settings.history == str(history)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["{}/quillon/mini", "quillon/mini", "~/quillon/mini"])
def test_a_sentence_model_in_a_folder_is_saved_by_name_and_found_again(tmp_path, monkeypatch, way):
    shutil.copytree(folder_of(DEFAULT_MODEL), tmp_path / "quillon" / "mini")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    posts = torhid.sample().take(np.arange(600))
    topic = torhid.expand("#preterm", posts, model=way.format(tmp_path), shortlist=50, background_posts=50)
    out = topic.save(tmp_path / "out")
    share(out, tmp_path / "public")
    for file in (*out.iterdir(), *(tmp_path / "public").iterdir()):
        assert b"quillon" not in file.read_bytes(), file.name
    page = report_html(topic)
    assert "model=mini," in page and "background_posts=50" in page and "softness" not in page
    monkeypatch.chdir(out)
    assert rerun(out, posts).posts.equals(topic.posts)


@pytest.mark.slow
def test_a_study_with_a_full_path_still_finds_its_input(project, tmp_path, remembered_paths):
    folder, topic = project
    recorded = topic.study["input"]
    files = [file | {"path": str(folder / file["path"])} for file in recorded["files"]]
    edit(folder / "out", input=recorded | {"files": files})
    shutil.rmtree(remembered_paths)
    assert rerun(shutil.copy(folder / "out" / "study.json", tmp_path)).posts.equals(topic.posts)


@pytest.mark.slow
def test_the_input_that_changed_is_named(project):
    folder, _ = project
    (folder / "b.csv").write_text((folder / "b.csv").read_text().replace("the", "a"))
    with pytest.raises(TorhidError, match=r"b\.csv has changed") as refusal:
        rerun(folder / "out")
    assert "a.csv" not in str(refusal.value)
    changed = rerun(folder / "out", allow_changes=True)
    assert ": b.csv has changed" in changed.refine(reject="nicu").study["notices"][0]
    with pytest.raises(TorhidError, match=r"b\.csv is missing"):
        rerun(folder / "out", folder / "a.csv")
    (folder / "a.csv").unlink()
    with pytest.raises(TorhidError, match=r"a\.csv is missing"):
        rerun(folder / "out")


@pytest.mark.slow
def test_an_archive_that_grew_is_named(tmp_path):
    posts, store = torhid.sample().to_polars(), Store(tmp_path / "archive", create=True)
    store.add(posts.head(1_000))
    topic = torhid.expand("#preterm", torhid.read(tmp_path / "archive"), "seed")
    assert len(rerun(topic.save(tmp_path / "out"))) == len(topic)
    store.add(posts.tail(10))
    with pytest.raises(TorhidError, match=r"1,010 posts now, 1,000 then.*archive have changed"):
        rerun(tmp_path / "out")


def test_another_result_names_the_version_that_differs(tmp_path, flood):
    study = flood.study
    edit(
        flood.save(tmp_path), result={"posts": 9, "digest": ""}, versions=study["versions"] | {"numpy": "0.1"}
    )
    with pytest.raises(TorhidError, match=r"other posts are kept .* numpy \S+ \(then 0\.1\)\."):
        rerun(tmp_path, flood.archive)


@pytest.mark.slow
def test_another_result_names_a_changed_sentence_model(project):
    folder, topic = project
    versions = topic.study["versions"] | {"sentence model": "0f3a"}
    edit(folder / "out", result={"posts": 9, "digest": ""}, versions=versions)
    with pytest.raises(TorhidError, match=r"What differs: sentence model none \(then 0f3a\)\."):
        rerun(folder / "out")


def test_a_study_goes_on_without_the_labels_of_posts_that_are_gone(tmp_path, flood):
    stays, gone = flood.archive.read(["id"])["id"][:2]
    edit(flood.save(tmp_path), labels={gone: True, stays: True})
    fewer = flood.archive.to_polars().remove(id=gone)
    topic = rerun(tmp_path, fewer, allow_changes=True)
    assert list(topic.request.labels) == [stays]
    assert "1 of the study's 2 labels are left out: their posts are not here." in topic.notices


def test_posts_from_no_file_must_be_given(tmp_path, flood):
    with pytest.raises(TorhidError, match="in no file"):
        rerun(flood.save(tmp_path))
    assert rerun(tmp_path, flood.archive).posts.equals(flood.posts)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99}, "newer torhid"),
        ({"input": None}, "damaged"),
        ({"format": "other"}, "damaged"),
    ],
)
def test_a_study_that_cannot_be_trusted_is_refused(tmp_path, flood, changes, message):
    edit(flood.save(tmp_path), **changes)
    with pytest.raises(TorhidError, match=message):
        rerun(tmp_path, flood.archive)


def test_a_lone_study_replaces_only_a_lone_study(tmp_path, flood):
    save_study(flood, tmp_path / "lone")
    assert rerun(save_study(flood.with_cutoff(0.9), tmp_path / "lone"), flood.archive).cutoff == 0.9
    with pytest.raises(TorhidError, match="belongs to the results"):
        save_study(flood, flood.save(tmp_path / "out"))
