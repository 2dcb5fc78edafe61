"""What import-linter does not hold: no cycle between files, and one class to a name."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from tests.samples import ROOT

TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in ROOT.glob("spvguard/**/*.py")
}


def imported_by(tree):
    """Also inside functions and for type checkers."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole in TREES else node.module


def test_no_files_import_each_other():
    graph = {name: set(imported_by(tree)) & TREES.keys() for name, tree in TREES.items()}
    assert set(TopologicalSorter(graph).static_order()) == TREES.keys()


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name
        for tree in TREES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_one_module_sets_the_garbage_collector():
    users = [name for name, tree in TREES.items() if "gc" in imported_by(tree)]
    assert users == ["spvguard.validation.memory"]


def test_only_entry_points_read_the_working_directory():
    users = {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in ("cwd", "getcwd", "chdir")
    }
    assert users == {"spvguard.api", "spvguard.scons", "spvguard.commands.main"}
