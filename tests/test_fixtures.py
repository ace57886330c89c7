"""Each fixture gives the findings marked in it and no others. See `fixtures/README.md`."""

import re
import shutil

import pytest
from marked_code import FIXTURES, check_folder, place_of, source_lines

from imblint.core.catalog import rules

PROJECTS = sorted(path for path in (FIXTURES / "projects").iterdir() if path.is_dir())
SINGLE_FILES = sorted(path for path in FIXTURES.glob("*/*") if path.suffix in {".py", ".ipynb"})


def marked(folder):
    """Each expected finding as place, code and severity."""
    for place, line in source_lines(folder).items():
        _, _, markers = line.partition("# expect:")
        for code, severity in re.findall(r"(IMB\d{3})(?: (error|warning|note))?", markers):
            yield place, code, severity or rules()[code].load().SEVERITY


def describe(place, code, severity):
    path, cell, line = place
    return f"{path.name}{f':cell {cell}' if cell else ''}:{line}: {code} {severity}"


@pytest.mark.parametrize(
    "fixture", SINGLE_FILES + PROJECTS, ids=lambda path: path.relative_to(FIXTURES).as_posix()
)
def test_findings_are_the_marked_ones(fixture, tmp_path):
    # A copy, because a check also consults the files around the one it is given.
    if fixture.is_dir():
        shutil.copytree(fixture, tmp_path, dirs_exist_ok=True)
    else:
        shutil.copy(fixture, tmp_path)

    found = [(place_of(item), item.code, item.severity) for item in check_folder(tmp_path)]
    expected = list(marked(tmp_path))

    missing = [describe(*item) for item in expected if item not in found]
    unmarked = [describe(*item) for item in found if item not in expected]
    assert sorted(found) == sorted(expected), f"missing {missing}, unmarked {unmarked}"


@pytest.mark.parametrize("code", rules())
def test_rule_has_firing_and_silent_fixtures_named_as_such(code):
    folder = FIXTURES / code.lower()
    firing = {path.name for (path, _, _), marked_code, _ in marked(folder) if marked_code == code}
    silent = {path.name for path in SINGLE_FILES if path.parent == folder} - firing

    assert firing
    assert silent
    assert silent == {path.name for path in folder.glob("silent_*")}
