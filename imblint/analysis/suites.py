"""Tell test code from a script that evaluates a model and happens to be called `test.py`."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path

from imblint.syntax import nodes as n
from imblint.syntax.parse import Parsed

_SUITE_FOLDER = re.compile(r"(\w+_|unit)?tests")
_TEST_NAME = re.compile(r"test(s|ing|_.*)?|.*_test")
"""Of a file or a folder. `test/evaluate.py` beside `train/` is as likely as a suite."""
_RUNNERS = ("pytest", "unittest")


class Suites:
    def __init__(
        self, root: Path, parsed: Mapping[Path, Parsed], called: Container[n.FunctionDef]
    ) -> None:
        self._root, self._parsed, self._called = root, parsed, called
        self.hold = cache(self._hold)

    def _hold(self, path: Path) -> bool:
        """Whether the file is test code. The folders above the project say nothing."""
        folders = path.relative_to(self._root).parts[:-1] if self._root in path.parents else ()
        if path.name == "conftest.py" or any(map(_SUITE_FOLDER.fullmatch, folders)):
            return True
        cells = self._parsed[path].cells if path in self._parsed else []
        statements = [statement for _, body in cells for statement in body]
        if any(map(_TEST_NAME.fullmatch, (*folders, path.stem))):
            return any(map(self._shows_tests, statements)) or any(map(_is_fixture, statements))
        return any(map(_is_fixture, statements))

    def _shows_tests(self, statement: n.Stmt) -> bool:
        """A runner's import, or `def test_split():` that is left for a runner to call."""
        if isinstance(statement, n.Import):
            return statement.module.partition(".")[0] in _RUNNERS
        if isinstance(statement, n.ClassDef):
            names = (statement.name, *(n.dotted(base) or "" for base in statement.bases))
            return any("Test" in name for name in names) and any(map(self._awaits, statement.body))
        return self._awaits(statement) and not getattr(statement, "parameters", ())

    def _awaits(self, statement: n.Stmt) -> bool:
        return (
            isinstance(statement, n.FunctionDef)
            and statement.name.startswith("test_")
            and statement not in self._called
        )


def _is_fixture(statement: n.Stmt) -> bool:
    """`@pytest.fixture`, with or without arguments."""
    decorators = statement.decorators if isinstance(statement, n.FunctionDef) else []
    names = (n.dotted(d.func if isinstance(d, n.Call) else d) for d in decorators)
    return any(name in ("pytest.fixture", "fixture") for name in names)
