"""Imports run one way. docs/architecture.md describes the layers."""

import ast
import graphlib
from pathlib import Path

import pytest

import numbadist

ROOT = Path(numbadist.__file__).parent
LAYERS = [
    "_autodiff _cached _float_mode _masked _registry _stored _timing",
    "_compiler",
    "_interpreter",
    "_math",
    "_rng",
    "_samplers",
    "_engine",
    "constraints",
    "_core",
    "_tracing _numerical",
    "transforms _fit _kl",
    "_families",
    "_wrappers",
    "_in_kernel _lazy _plot _from_scipy _gradcheck random",
    "_defined _inference",
    "_catalogue _bridges",
]
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer.split()}
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path not in (ROOT / "__init__.py", ROOT / "__main__.py")
}


def imports_in(node):
    """Those inside functions count too. Those that only a type checker reads do not."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "a relative import"
        for alias in node.names:
            whole = f"{node.module}.{alias.name}"
            yield whole if whole in MODULES and node.module != "numbadist" else node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child)


@pytest.fixture(scope="module")
def graph():
    trees = {name: ast.parse(path.read_text("utf-8")) for name, path in MODULES.items()}
    return {
        name: {other for other in imports_in(tree) if other.split(".")[0] == "numbadist"}
        for name, tree in trees.items()
    }


def test_every_form_of_import_is_seen():
    source = (
        "def f():\n import numbadist\n from numbadist._core import law\n from numbadist import x"
    )
    assert list(imports_in(ast.parse(source))) == ["numbadist", "numbadist._core.law", "numbadist"]


def test_no_module_names_the_root(graph):
    assert not [name for name, imported in graph.items() if "numbadist" in imported]


def test_no_module_imports_a_higher_layer(graph):
    def rank(module):
        return RANK[module.split(".")[1]]

    assert not [(a, b) for a, imported in graph.items() for b in imported if rank(b) > rank(a)]


def test_no_imports_form_a_cycle(graph):
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)
