"""`watch()` and the linter agree on the examples of every rule that both apply."""

import re
import runpy

import pytest

import imblint
import runtime_checks as rc
from imblint.core.catalog import rules
from runtime_checks.hooks.watcher import SEVERITIES


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("heading", ["Bad", "Good"])
@pytest.mark.parametrize("code", SEVERITIES)
def test_example(code, heading, tmp_path):
    page, path = rules()[code].load().__doc__, tmp_path / "example.py"
    (example,) = re.findall(rf"## {heading}\n\n```python\n(.*?)```", page, re.DOTALL)
    path.write_text(example, encoding="utf-8")
    with rc.watch() as seen:
        runpy.run_path(str(path), run_name="__main__")
    expected = [(code, SEVERITIES[code])] if heading == "Bad" else []
    assert [(f.code, f.severity) for f in seen.findings] == expected
    assert [(f.code, f.severity) for f in imblint.check_source(example, path)] == expected
