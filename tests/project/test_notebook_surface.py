import ast
import re
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from papermill import inspect_notebook

from torhid.experiments import figueiredo, vanderveen

ROOT = Path(__file__).parents[2]
ROWS = re.findall(
    r"^\| `(torhid\S*)` \|(.*?)\|", (ROOT / "docs/notebooks.md").read_text("utf-8"), re.MULTILINE
)
SURFACE = {(module, name) for module, names in ROWS for name in re.findall(r"`(\w+)`", names)}
SURFACE |= {(thesis.__name__, name) for thesis in (figueiredo, vanderveen) for name in thesis.__all__}

every_notebook = pytest.mark.parametrize("file", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda f: f.stem)


def nodes(file, tag=None):
    cells = [cell for cell in nbformat.read(file, 4).cells if cell.cell_type == "code"]
    chosen = [cell.source for cell in cells if tag is None or tag in cell.metadata.get("tags", ())]
    return list(ast.walk(ast.parse("\n".join(chosen))))


def test_every_documented_name_is_there():
    assert ROWS
    assert [(module, name) for module, name in SURFACE if not hasattr(import_module(module), name)] == []


@every_notebook
def test_a_notebook_imports_only_what_docs_notebooks_md_lists(file):
    imports = [node for node in nodes(file) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {(getattr(node, "module", None), alias.name) for node in imports for alias in node.names}
    assert {(module, name) for module, name in names if (module or name).startswith("torhid")} - SURFACE <= {
        (None, "torhid")
    }


@every_notebook
def test_papermill_sees_every_parameter(file):
    assigned = [node.targets[0].id for node in nodes(file, "parameters") if isinstance(node, ast.Assign)]
    assert list(inspect_notebook(file)) == assigned != []
