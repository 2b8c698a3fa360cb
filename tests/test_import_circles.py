"""Tests that the package has no circular imports."""

import graphlib

import grimp
import pytest


def test_no_modules_import_each_other_in_a_circle():
    # The graph includes imports inside functions and imports that are only for type checking.
    graph = grimp.build_graph("voicelab_gui", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        circle = " -> ".join(reversed(error.args[1]))
        pytest.fail(f"These modules import each other in a circle: {circle}")
