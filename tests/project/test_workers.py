import os
import signal
import subprocess
import sys
import time

import pytest
from project_samples import APP, LEAK, TRAIN, found

import imblint
from imblint.analysis import run as analysis
from imblint.checking.check import Options, check
from imblint.project import scheduling
from imblint.project.workers import Job, Pool
from imblint.sources.limits import MAX_DEPTH


@pytest.fixture
def workers(monkeypatch):
    """Use workers for any amount of code, also if other tests have left threads behind."""
    monkeypatch.setattr(scheduling, "_BYTES_PER_PROCESS", 1)
    monkeypatch.setattr("imblint.project.workers.can_fork", lambda: True)


def _fail_on(monkeypatch, name, fail):
    analyse = analysis.analyse

    def failing(entry, *args, **kwargs):
        if entry.name == name:
            fail()
        return analyse(entry, *args, **kwargs)

    monkeypatch.setattr(analysis, "analyse", failing)


def test_jobs_change_no_finding(write, workers):
    write({"train.py": TRAIN, "app.py": APP} | {f"{n}.py": LEAK for n in range(5)})
    one, three = (check(["."], Options(cache=False, jobs=jobs)).findings for jobs in (1, 3))
    assert one == three
    assert len(one) == 6


def test_workers_run_where_python_cannot_fork(write, workers, monkeypatch, analysed):
    monkeypatch.setattr("imblint.project.workers.can_fork", lambda: False)
    write({"train.py": TRAIN, "app.py": APP, "a.py": LEAK, "pickle.py": "raise SystemExit(3)"})
    assert found(jobs=2) == [("IMB001", "a.py", 6), ("IMB006", "app.py", 5)]
    assert analysed == []


@pytest.mark.parametrize("forks", [True, False])
def test_busy_worker_ends_with_its_parent(tmp_path, forks):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    job = f"import time; held = open({str(pipe)!r}, 'w'); time.sleep(60)"
    program = f"""
from imblint.project import workers
workers.can_fork = lambda: {forks}
list(workers.Pool({job!r}, 1).run([[workers.Job(exec, ({{}},))]]))
"""
    with subprocess.Popen([sys.executable, "-c", program]) as parent, pipe.open() as held:
        parent.kill()
        start = time.monotonic()
        assert held.read() == ""  # It ends when the worker does.
        assert time.monotonic() - start < 50


def test_dead_worker_costs_one_file(write, workers, monkeypatch):
    _fail_on(monkeypatch, "app.py", lambda: os.kill(os.getpid(), signal.SIGKILL))
    write({"train.py": TRAIN + LEAK, "app.py": APP, "other.py": LEAK})
    expected = [("IMB902", "app.py", 1), ("IMB001", "other.py", 6), ("IMB001", "train.py", 15)]
    assert found(jobs=2) == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_internal_error_costs_one_file_and_is_not_cached(write, workers, monkeypatch, jobs):
    _fail_on(monkeypatch, "bad.py", lambda: 1 / 0)
    write({"bad.py": LEAK, "good.py": LEAK})
    result = check(["."], Options(jobs=jobs))
    assert [finding.path for finding in result.findings] == ["good.py"]
    [failure] = result.failures
    assert "bad.py: ZeroDivisionError" in failure
    with pytest.raises(imblint.InternalError):
        imblint.check_paths(".", cache=True)


def test_module_that_would_kill_the_parser_costs_only_itself(write):
    write(
        {"deep.py": "import torch\nx = a" + " or a" * 50_000, "a.py": "from deep import *\n" + LEAK}
    )
    assert found() == [("IMB001", "a.py", 7), ("IMB902", "deep.py", 2)]


@pytest.mark.parametrize(
    "code",
    [
        "x = a" + " + a" * (MAX_DEPTH - 9),
        "x = a" + ".f()" * (MAX_DEPTH // 2 - 9),
        "x = " + "f(" * (MAX_DEPTH - 9) + ")" * (MAX_DEPTH - 9),
        "if a: pass\n" + "elif a: pass\n" * 1000,
    ],
    ids=["terms", "chain", "nesting", "branches"],
)
def test_code_just_within_the_limit_does_no_harm(write, code):
    limit = sys.getrecursionlimit()
    assert {f.code for f in imblint.check_source(LEAK + code)} in ({"IMB001"}, {"IMB001", "IMB902"})
    assert sys.getrecursionlimit() == limit


def _note(heard, name, waits_for):
    heard.append(name)
    while waits_for and not os.path.exists(waits_for):
        time.sleep(0.01)
    return list(heard)


def test_a_worker_hears_what_the_other_finished(tmp_path, workers):
    """The first job holds one worker until the other has finished a job and begun its next."""
    gate, end = tmp_path / "gate", tmp_path / "end"
    jobs = [Job(_note, job) for job in (("a", gate), ("b", None), ("d", None))]
    jobs.insert(2, Job(_open_and_wait, (gate, end)))
    pool, heard = Pool([], 2), {}
    try:
        for job, result in pool.run([jobs], lambda job, _: Job(_note, (job.arguments[0], None))):
            heard[job.arguments[0]] = result
            if "d" in heard:
                end.touch()
    finally:
        pool.close()
    assert heard["d"] == ["a", "b", "d"]


def _open_and_wait(heard, gate, end):
    gate.touch()
    return _note(heard, "c", end)
