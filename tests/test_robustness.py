"""No shape or size of code may crash or hang a check. Growth is judged by counting calls."""

import json
import resource
import subprocess
import sys

import pytest
import shapes

import imblint
from imblint.project import stack
from imblint.sources.limits import MAX_CODE_LENGTH

LEAKING = shapes.script("")


def codes(text, filename="<string>"):
    return {finding.code for finding in imblint.check_source(text, filename)}


def notebook(cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.fixture
def calls_made(monkeypatch):
    """A function that checks a text, and counts the Python calls that this takes."""
    on_big_stack = stack.on_big_stack
    count = 0

    def tally(frame, event, argument):
        nonlocal count
        count += 1

    def traced(work):
        def run():
            sys.settrace(tally)
            return work()

        return on_big_stack(run)

    def check(text, filename="<string>"):
        before = count
        assert "IMB902" not in codes(text, filename)
        assert count > before
        return count - before

    codes(LEAKING)  # Imports are not to be counted.
    monkeypatch.setattr(stack, "on_big_stack", traced)
    return check


@pytest.mark.parametrize("name", shapes.WIDE)
def test_work_grows_with_the_length_of_a_script(name, calls_made):
    size = 400 if name in ("columns", "results") else 150  # Only 200 items are followed.
    short, long = (calls_made(shapes.script(shapes.WIDE[name](n))) for n in (size, 6 * size))
    assert long < 12 * short  # Linear gives 6, quadratic 36.


def test_work_grows_with_the_cells_of_a_notebook(calls_made, tmp_path):
    def of(cells):
        lines = shapes.WIDE["experiments"](cells).splitlines()
        return calls_made(notebook([LEAKING, *lines]), tmp_path / f"{cells}.ipynb")

    assert of(1000) < 7 * of(200)  # Linear gives 5, quadratic 25.


@pytest.mark.parametrize("name", shapes.DEEP)
def test_thirty_levels(name):
    assert "IMB001" in codes(shapes.script(shapes.DEEP[name](30)))


@pytest.mark.parametrize("name", shapes.CHAINS)
def test_long_chain(name):
    assert codes(shapes.script(shapes.CHAINS[name](1500))) == {"IMB001"}


@pytest.mark.parametrize("name", shapes.CYCLES)
def test_code_that_never_ends(name):
    assert "IMB001" in codes(shapes.script(shapes.CYCLES[name]))


def test_estimator_is_followed_once_however_many_ensembles_hold_it():
    ensembles = shapes.DEEP["doubling ensembles"](30).replace("z.fit(X, y).predict(X)", "")
    assert codes(shapes.script(ensembles)) == {"IMB001"}


def write(folder, files):
    for name, text in {"pyproject.toml": "[tool.imblint]\n", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_import_cycles(tmp_path):
    ring = {
        f"m{i}.py": f"import m{j}\nfrom m{j} import *\nfrom m{j} import lost\nv = m{j}.v, nowhere\n"
        for i, j in zip(range(80), [*range(1, 80), 0], strict=True)
    }
    write(tmp_path, ring | {"a.py": "from m0 import *\nprint(v, lost)\n" + LEAKING})
    assert [finding.code for finding in imblint.check_paths(tmp_path)] == ["IMB001"]


def test_folder_in_a_huge_tree_is_checked_with_its_neighbours_only(tmp_path, monkeypatch):
    monkeypatch.setattr("imblint.project.gathering.MAX_UNNAMED_FILES", 20)
    resampling = "from imblearn.over_sampling import SMOTE\ndef even(X, y):\n"
    caller = shapes.HEAD + "from helper import even\ntrain_test_split(*even(X, y))\n"
    write(tmp_path, {f"far/{n}.py": LEAKING for n in range(30)})
    write(tmp_path, {"near/helper.py": resampling + " return SMOTE().fit_resample(X, y)\n"})
    write(tmp_path, {"near/jobs/train.py": caller})
    opened = []
    read = imblint.project.files.read_content
    monkeypatch.setattr("imblint.project.files.read_content", lambda p: opened.append(p) or read(p))
    found = imblint.check_paths(tmp_path / "near/helper.py")
    assert [finding.code for finding in found] == ["IMB001"]
    assert len(opened) == 2


@pytest.mark.parametrize(
    "code",
    [
        "type Rows[T = int] = list[T]",
        "def first[T: int, *Ts, **P](a: T, /, *b: *Ts) -> T: ...",
        'note = f"{df["label"]!r:>{9}} {X=}"',
        'note = t"{X}"',
        "try: pass\nexcept OSError, ValueError: pass",
        "try: pass\nexcept* OSError: pass",
        "match X:\n case [a, *b] | {'k': a, **b} if a: pass",
        "X[()] = X[*y] = 1if y else 2",
    ],
)
def test_newest_and_oddest_syntax(code):
    [finding] = imblint.check_source(shapes.HEAD + code + "\n" + shapes.LEAK)
    assert (finding.code, finding.line, finding.column) == ("IMB001", 11 + code.count("\n"), 8)


def test_python_2_is_named():
    [finding] = imblint.check_source(LEAKING + "print 'done'\n")
    assert "Python 2" in finding.message
    assert finding.help.startswith("port it to Python 3")


def test_marimo_cells_run_in_the_order_of_their_needs():
    def cell(needs, body, gives):
        indented = "".join(f"    {line}\n" for line in body.splitlines())
        return f"@app.cell\ndef _({needs}):\n{indented}    return ({gives})\n"

    resample, split = shapes.LEAK.splitlines()
    cells = [
        cell("A, b, train_test_split", split, ""),
        cell("SMOTE, X, y", resample, "A, b"),
        cell("", shapes.HEAD, "SMOTE, X, y, train_test_split"),
    ]
    [finding] = imblint.check_source("import marimo\napp = marimo.App()\n" + "".join(cells))
    assert (finding.code, finding.line, finding.column) == ("IMB001", 9, 12)


def check_within(folder, mebibytes, *flags):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

    command = [sys.executable, "-m", "imblint", "check", "--no-cache", "--output-format=concise"]
    return subprocess.run(
        [*command, *flags],
        cwd=folder,
        preexec_fn=limit,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
class TestLittleMemory:
    @pytest.mark.parametrize("jobs", ["1", "2"])
    def test_file_that_does_not_fit_costs_only_itself(self, tmp_path, jobs):
        table = "z = [" + "0," * (MAX_CODE_LENGTH // 2 - 1000) + "]\n"
        write(tmp_path, {"big.py": LEAKING + table, "small.py": LEAKING})
        big, small = check_within(tmp_path, 400, "--jobs", jobs).stdout.splitlines()
        assert "IMB902" in big
        assert "memory" in big
        assert small.startswith("small.py:10:8: IMB001")

    def test_no_room_to_start_is_one_line(self, tmp_path):
        write(tmp_path, {"small.py": LEAKING})
        result = check_within(tmp_path, 120)
        assert result.returncode == 2
        [line] = result.stderr.splitlines()
        assert "ulimit -v" in line
