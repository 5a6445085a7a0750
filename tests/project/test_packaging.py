import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def names(folder, pattern):
    return {path.relative_to(folder) for path in folder.glob(pattern) if path.is_file()}


def test_every_dependency_is_pinned_in_the_series_of_its_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    constraints = (ROOT / "constraints.txt").read_text()
    pins = re.findall(r"^([\w.-]+)==(\S+)", constraints, re.MULTILINE)
    assert "://" not in constraints
    for wanted in map(Requirement, project["dependencies"] + extras):
        if wanted.name != "torhid":
            (bound,) = wanted.specifier
            assert any(
                name == wanted.name and f"{pin}.".startswith(f"{bound.version}.") for name, pin in pins
            ), wanted


@pytest.mark.slow
def test_the_wheel_has_the_whole_package_and_starts_a_study_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    subprocess.run([sys.executable, "-m", "torhid", "init", "../study"], cwd=site, check=True)

    assert {name for name in names(ROOT, "torhid/**/*") if name.suffix != ".pyc"} <= names(
        site, "torhid/**/*"
    )
    assert not (site / "torhid/starter/experiments/results").exists()
    for pattern in ("notebooks/*.ipynb", "experiments/*.yml"):
        assert names(tmp_path / "study", pattern) == names(ROOT, pattern) != set()
