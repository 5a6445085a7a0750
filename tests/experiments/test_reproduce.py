import json
import shutil
from pathlib import Path

import nbformat
import papermill
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from torhid.cli import main
from torhid.experiments.experiment_files import ExperimentFile, find_experiments

ROOT = Path(__file__).parents[2]
CELLS = [
    new_markdown_cell("# A test"),
    new_code_cell("out = None\nword = 'a'\nseeds = []\nsize = 1", metadata={"tags": ["parameters"]}),
    new_code_cell("from pathlib import Path\nPath(out, word).write_text(repr([seeds, size]))"),
    new_code_cell("1 / size"),
]


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *arguments])


@pytest.fixture
def plan(study):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=CELLS, metadata={"kernelspec": kernel}), "notebooks/a.ipynb")

    def write(name, text):
        file = study / "experiments" / f"{name}.yml"
        file.write_text(f"notebook: a.ipynb\n{text}\n")
        return file

    return write


@pytest.mark.slow
def test_a_failure_names_its_cell_stops_no_other_and_replaces_nothing(study, plan):
    plan("bad", "parameters: {size: 0}")
    plan("good", 'parameters: {seeds: ["#é", 2018-06-10], size: 1.0e-5}')
    earlier = study / "experiments/results/bad/a"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("earlier")
    result = reproduce()
    assert result.exit_code == 1
    assert "a.ipynb, cell 4 (1 / size): ZeroDivisionError" in result.output
    assert "1 of 2 experiments failed: bad" in result.output
    assert earlier.read_text() == "earlier"
    assert (study / "experiments/results/good/a").read_text() == "[['#é', '2018-06-10'], 1e-05]"


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["raise SystemExit", "import os; os._exit(1)"])
def test_a_notebook_that_ends_early_is_a_failure(study, plan, ending):
    notebook = nbformat.read("notebooks/a.ipynb", 4)
    notebook.cells[3].source = ending
    nbformat.write(notebook, "notebooks/a.ipynb")
    plan("one", "")
    assert f"cell 4 ({ending})" in reproduce().output
    assert not (study / "experiments/results").exists()


@pytest.mark.slow
def test_quick_writes_elsewhere_and_a_rerun_removes_only_its_own_files(study, plan, monkeypatch):
    plan("slow", "")
    folder = study / "experiments/quick/one"
    folder.mkdir(parents=True)
    (folder / "notes.txt").write_text("mine")
    monkeypatch.chdir(study / "notebooks")
    for word in ("first", "second"):
        plan("one", f"parameters: {{size: 0}}\nquick: {{size: 2, word: {word}}}")
        result = reproduce("--quick")
        assert result.exit_code == 0, result.output
    assert "slow: left out" in result.output
    assert {file.name for file in folder.iterdir()} == {"notes.txt", "run.json", "second"}
    assert not (study / "experiments/results").exists()


@pytest.mark.slow
def test_results_of_other_parameters_are_replaced_only_when_asked(study, plan):
    published = study / "experiments/results/one/a"
    plan("one", "parameters: {size: 1}")
    assert reproduce().exit_code == 0
    plan("one", "parameters: {size: 2}")
    assert "add --replace" in reproduce().output
    assert published.read_text() == "[[], 1]"
    assert [file.read_text() for file in study.glob("out/experiments/*_one/a")] == ["[[], 2]"]
    assert "add --replace" not in reproduce("--replace").output
    assert published.read_text() == "[[], 2]"


@pytest.mark.slow
def test_a_notebook_works_from_the_studys_root_and_records_its_parameters(study, plan):
    notebook = nbformat.read("notebooks/a.ipynb", 4)
    notebook.cells[1].source = "posts = 'data/a.csv'\nfull = False\nsizes = None\nout = None"
    notebook.cells[2].source = """
import pandas as pd
from torhid.experiments import set_up
from torhid.notebook import begin
begin()
experiment = set_up(posts, "#a", needs_labels=False, out=out, full=full)
sizes = experiment.grid(sizes, look=[1], full=[1, 2])"""
    notebook.cells[3].source = "experiment.save_table('terms', pd.DataFrame({'terms': ['#flood ' * 20]}))"
    nbformat.write(notebook, "notebooks/a.ipynb")
    (study / "data/a.csv").write_text("id,text\n1,Wet #a\n")
    shown = papermill.execute_notebook("notebooks/a.ipynb", None, cwd="notebooks", progress_bar=False)
    assert ("#flood " * 20).strip() in shown.cells[3].outputs[0].data["text/html"]
    (record,) = study.glob("out/experiments/*/run.json")
    recorded = json.loads(record.read_text())["parameters"]
    assert recorded == {
        "posts": "data/a.csv",
        "full": False,
        "sizes": [1],
    }
    plan("one", "")
    plan("wrong", "parameters: {posts: b.csv}")
    output = reproduce().output
    assert json.loads(Path("experiments/results/one/run.json").read_text())["parameters"]["sizes"] == [1, 2]
    (error,) = nbformat.read("experiments/.cache/executed/results/wrong.ipynb", 4).cells[-2].outputs
    assert error.traceback == [error.evalue]
    assert error.evalue in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters:\n  seeds: #flood", "line 3: YAML reads #flood as a comment"),
        ("parameters:\n  seeds:\n  - #flood", "reads #flood"),
        ('parameters:\n  seeds: ["#a", #flood]', "reads #flood"),
        ("parameters:\n  seeds: calgary OR #flood", "reads #flood"),
        ("parameters:\n  seeds: [\n    #flood,\n  ]", "reads #flood"),
        ("parameters: {seed: a}", "Did you mean seeds?"),
        ("parameters: {out: a}", "cannot set 'out'"),
        ("seeds: [a]", "Put it under `parameters:`"),
        ("parameters: [a]", "name: value"),
        ("parameters: {", "is not YAML"),
        ("notebook: b.ipynb", "b.ipynb is not one"),
        ("format_version: 2", "newer torhid"),
    ],
)
def test_a_bad_file_says_what_is_wrong(plan, text, message):
    plan("one", text)
    result = reproduce("one")
    assert result.exit_code == 1
    assert message in result.output


def test_comments_and_quoted_tags_are_no_mistake(plan):
    text = "#note\n# about #flood\nparameters:\n  #size: 2\n  seeds: ['#a', \"b OR #c\"]  # not #d"
    assert ExperimentFile.read(plan("one", text)).parameters == {"seeds": ["#a", "b OR #c"]}


def test_names_may_be_patterns_or_files(study, plan):
    files = [plan(name, f"title: About {name}") for name in ("f-one", "v-one", "v-two")]
    assert find_experiments(study, ["v-*", "experiments/v-one.yml"]) == files[1:]
    assert "Did you mean v-two?" in reproduce("v-twoo").output
    assert reproduce("--list", "f-*").output == "f-one  About f-one\n"


def test_outside_a_study_folder_it_says_how_to_make_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "torhid init" in reproduce().output


@pytest.mark.slow
def test_every_experiment_runs_quickly_offline_on_invented_posts(study, monkeypatch):
    monkeypatch.setenv("TORHID_DATA", str(study / "no-corpora"))
    for file in [*ROOT.glob("experiments/*.*"), *ROOT.glob("notebooks/*.ipynb")]:
        if file.is_file():
            shutil.copy(file, study / file.relative_to(ROOT))
    result = reproduce("--quick")
    assert result.exit_code == 0, result.output
    plans = {file.stem: ExperimentFile.read(file) for file in find_experiments(study)}
    ran = [name for name, plan in plans.items() if plan.quick is not None]
    assert {plans[name].notebook for name in ran} == {plan.notebook for plan in plans.values()}
    for name in ran:
        tables = list((study / "experiments/quick" / name).glob("*.csv"))
        assert tables, name
        for table in tables:
            assert "invented" in table.read_text("utf-8-sig").splitlines()[0], table
