import shutil
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner

from torhid.cli import main
from torhid.experiments import starter

ROOT = Path(__file__).parents[2]
EXPLORER = "notebooks/02_explorer.ipynb"


def init(folder):
    return CliRunner().invoke(main, ["init", str(folder)])


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A study folder that another release started, in which every notebook and YAML file differed."""
    for pattern in ("notebooks/*.ipynb", "experiments/*.yml"):
        for file in ROOT.glob(pattern):
            older = tmp_path / "release" / file.relative_to(ROOT)
            older.parent.mkdir(parents=True, exist_ok=True)
            older.write_bytes(
                file.read_bytes().replace(b"torhid", b"older").replace(b"title:", b"title: Old")
            )
    with monkeypatch.context() as patch:
        patch.setattr(starter, "_STARTER", tmp_path / "release")
        init(tmp_path / "study")
    return tmp_path / "study"


def is_current(study, name):
    return (study / name).read_bytes() == (ROOT / name).read_bytes()


def test_init_refreshes_what_was_not_edited_and_names_the_rest(study):
    edited = study / EXPLORER
    edited.write_bytes(mine := edited.read_bytes().replace(b"Explorer(", b"mine = Explorer("))
    on_windows = study / "experiments/v-volume.yml"
    on_windows.write_bytes(on_windows.read_bytes().replace(b"\n", b"\r\n"))

    for _ in range(2):
        assert f"\n  {EXPLORER}\nIn that folder" in init(study).output

    assert edited.read_bytes() == mine
    names = [file.relative_to(study).as_posix() for file in study.glob("*/*.*")]
    assert [name for name in names if not is_current(study, name)] == [EXPLORER]
    edited.rename(study / "notebooks/mine.ipynb")
    assert "edited" not in init(study).output
    assert is_current(study, EXPLORER)


def test_a_notebook_that_was_only_run_is_refreshed_and_its_outputs_are_kept(study):
    notebook = nbformat.read(study / EXPLORER, 4)
    code = next(cell for cell in notebook.cells if cell.cell_type == "code")
    code.execution_count, code.outputs = 1, [nbformat.v4.new_output("stream", text="my result")]
    notebook.cells.append(nbformat.v4.new_code_cell())
    notebook.metadata["language_info"] = {"name": "python", "version": "3.13.0"}
    nbformat.write(notebook, study / EXPLORER)
    ran = (study / EXPLORER).read_bytes()

    assert "earlier" in init(study).output

    assert is_current(study, EXPLORER)
    assert [file.read_bytes() for file in study.glob("notebooks/earlier/*")] == [ran]


def test_the_files_of_the_first_release_are_known_without_a_record(tmp_path):
    name = "notebooks/04_audit.ipynb"
    (tmp_path / "notebooks").mkdir()
    shutil.copy(Path(__file__).with_name("04_audit-0.1.0.json"), tmp_path / name)
    assert "1 replace older versions" in init(tmp_path).output
    assert is_current(tmp_path, name)


def test_a_record_of_a_newer_release_is_refused(study):
    (study / starter.RECORD).write_text("# torhid init, format 2\n")
    result = init(study)
    assert result.exit_code == 1
    assert "newer torhid" in result.output
    assert not is_current(study, EXPLORER)


def test_init_restores_what_is_missing_and_overwrites_nothing(tmp_path):
    CliRunner().invoke(main, ["init", str(tmp_path)])
    edited, deleted, *_ = tmp_path.glob("notebooks/*.ipynb")
    edited.write_text("my work")
    deleted.unlink()

    result = CliRunner().invoke(main, ["init", str(tmp_path)])

    assert ": 1. Already there" in result.output
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == (ROOT / "notebooks" / deleted.name).read_bytes()


def test_init_refuses_a_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path / "notes")])
    assert result.exit_code != 0
    assert "is a file" in result.output
