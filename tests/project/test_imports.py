import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("torhid", include_external_packages=True, cache_dir=None)


def test_no_circle_leads_through_a_packages_own_init(graph):
    # `make lint` finds the circles among siblings, but not these.
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("torhid.topic.model") < order.index("torhid.topic")


@pytest.mark.slow
def test_every_library_that_the_package_imports_is_declared(graph):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {Requirement(line).name for line in lines} | {"distributed"}  # An extra of dask.
    imported = {module.partition(".")[0] for module in graph.modules}
    # `compression` is in the standard library from Python 3.14.
    libraries = imported - {"torhid", "compression", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert "polars" in libraries
    assert [name for name in libraries if not declared & set(map(canonicalize_name, providers[name]))] == []
