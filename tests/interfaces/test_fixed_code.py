"""What `--fix` writes is right: it runs, loses its findings and gains no error."""

import json
import re
import runpy
import shutil
from collections import Counter
from pathlib import Path

import pytest
from interface_samples import ROOT, imblint

from imblint.reports.manual import page

FIXABLE = [f"IMB{number:03}" for number in (1, 4, 5, 7, 11, 13, 15, 16, 19, 20, 21, 23, 24)]


@pytest.mark.parametrize("code", FIXABLE)
def test_the_fixed_bad_example_is_clean_and_runs(code):
    bad = re.search(r"(?s)## Bad\n.*?```python\n(.*?)```", page(code).markdown)[1]
    Path("train.py").write_text(bad)
    done = imblint("check", "--fix", "--fail-on", "note")
    assert done.returncode == 0 and f"fixed {code} in train.py" in done.stderr
    runpy.run_path("train.py", run_name="__main__")


def test_fixing_every_fixture_settles_and_gains_no_error():
    def check(*flags):
        done = imblint("check", "--output-format", "json", *flags)
        assert done.returncode == 1 and "warning:" not in done.stderr, done.stderr
        return json.loads(done.stdout)

    def errors(findings):
        return Counter((f["path"], f["code"]) for f in findings if f["severity"] == "error")

    shutil.copytree(ROOT / "fixtures", "fixtures")
    before, after = check(), check("--fix")
    assert {finding["code"] for finding in before if finding["fix"]} == set(FIXABLE)
    assert [finding for finding in after if finding["fix"]] == []
    assert errors(after) - errors(before) == Counter()
    assert check() == after
