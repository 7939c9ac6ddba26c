"""The direction of the imports, those inside functions and for types alone included."""

import ast
from functools import cache
from graphlib import TopologicalSorter

from tests.helpers import ROOT

MAY_IMPORT = {
    "transport": set(),
    "color": set(),
    "files": {"color"},
    "fitting": {"transport", "color"},
    "pipeline": {"fitting", "files", "transport", "color"},
    "jobs": {"pipeline", "fitting", "files", "color"},
    "page": {"jobs", "pipeline", "color"},
}
STAGES = ["options", "workers", "plan", "sample", "fit", "render", "report", "live"]


@cache
def imports():
    paths = {
        path.relative_to(ROOT).with_suffix("").parts: path
        for path in (ROOT / "palette_bary").rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                source = tuple(node.module.split("."))
                named |= {source, *((*source, alias.name) for alias in node.names)}
        graph[module[1:]] = {other[1:] for other in named & paths.keys()}
    return graph


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(imports()).static_order())) > 100


def test_imports_run_one_way_between_packages_and_between_stages():
    for module, others in imports().items():
        for other in (other for other in others if len(other) > 1):
            if module[0] in MAY_IMPORT:
                assert other[0] in MAY_IMPORT[module[0]] | {module[0]}, (module, other)
            if module[0] == other[0] == "pipeline":
                assert STAGES.index(other[1]) <= STAGES.index(module[1]), (module, other)
