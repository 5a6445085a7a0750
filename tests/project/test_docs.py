import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that is fenced as ```python title="not run" does not match.
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PUBLIC_CORPUS = re.compile(r'datasets\.load\((?!"sample")')
LINK = re.compile(r"\]\((?!https?:|mailto:|#)([^)#\s]+)")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch, request):
    if PUBLIC_CORPUS.search("".join(blocks(page))):
        request.getfixturevalue("real_data")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    run = subprocess.run(
        [sys.executable, "-c", "\n".join(blocks(page))],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in LINK.findall(page.read_text(encoding="utf-8"))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []


def test_the_table_of_layers_is_the_one_that_the_import_check_enforces():
    section = (ROOT / "docs/code.md").read_text("utf-8").split("| In `torhid/` |")[1].split("\n\n")[0]
    rows = [set(re.findall(r"`(\w+)/?`", line.split("|")[1])) for line in section.splitlines()[2:]]
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert rows == [set(layer.split(" | ")) for layer in reversed(contracts[0]["layers"])]
