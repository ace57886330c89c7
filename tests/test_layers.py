"""Imports run one way, also under `TYPE_CHECKING` and inside functions."""

import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parent.parent


def test_each_layer_imports_only_from_below():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_no_modules_import_each_other_in_a_circle(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    graph = grimp.build_graph("imblint", "rules", "runtime_checks", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
