"""Time imblint and its peers side by side, as whole processes. Needs Linux or macOS, and PyPI.

python benchmarks/compare.py ORDINARY LARGE

Each folder has one repository in each subfolder.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PEERS = ("ml-leakproof", "ruff")
PLAIN_LIBRARIES = ("sympy", "scipy", "numpy")
FORMATS = ("concise", "json", "sarif", "github", "gitlab")


class Run(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def pip(environment, *arguments):
    command = [environment / "bin/python", "-m", "pip", "-q", "--disable-pip-version-check"]
    subprocess.run([*command, *arguments], check=True)


def install(work):
    """An environment for each tool. imblint's wheel is built afresh each time."""
    for tool in ("imblint", *PEERS):
        if not (work / tool).exists():
            subprocess.run([sys.executable, "-m", "venv", work / tool], check=True)
            pip(
                work / tool,
                "install",
                *([tool] if tool in PEERS else ["click", "libcst", "pyyaml"]),
            )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")  # A build leaves files behind.
        shutil.copytree(HERE.parent, source, ignore=shutil.ignore_patterns(".*", "build", "venv"))
        pip(work / "imblint", "install", "--force-reinstall", "--no-deps", source)
    if not (work / "libraries").exists():
        flags = ("--no-deps", "--no-compile", "--target", work / "libraries")
        pip(work / "imblint", "install", *flags, *PLAIN_LIBRARIES)
    for tool, wanted in {"imblint": ("imblint", "libcst"), **{p: (p,) for p in PEERS}}.items():
        code = f"from importlib.metadata import version\nfor n in {wanted}: print(n, version(n))"
        subprocess.run([work / tool / "bin/python", "-I", "-c", code], check=True)


def lines_of(path):
    return path.read_bytes().count(b"\n")


def training_scripts(folder):
    paths = sorted(path for path in folder.rglob("*.py") if path.is_file())
    return [p for p in paths if any(call in p.read_bytes() for call in (b".fit(", b".backward("))]


def run(command, folder):
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        # ml-leakproof gives 2 if it could not parse some file, and checks the rest.
        if process.returncode not in (
            (0, 1, 2) if "leakproof" in Path(command[0]).name else (0, 1)
        ):
            errors.seek(0)
            sys.exit(f"{command} failed: {errors.read().decode(errors='replace')}")
    per_mebibyte = 1 << (20 if sys.platform == "darwin" else 10)
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_mebibyte)


def medians(folder, commands, rounds):
    """The commands take turns."""
    runs = [[run(command, folder) for command in commands] for _ in range(rounds)]
    by_command = zip(*runs, strict=True)
    return [Run(*map(statistics.median, zip(*timed, strict=True))) for timed in by_command]


def report(title, ours, theirs):
    print(
        f"{title:55.55} {ours.wall:7.3f} s against {theirs.wall:7.3f} s: "
        f"{theirs.wall / ours.wall:5.2f} times; CPU {ours.cpu:.2f} s against {theirs.cpu:.2f} s; "
        f"{ours.mebibytes:.0f} MiB",
        flush=True,
    )


def each_alone(title, folder, commands, rounds, shown):
    """One run for each repository: the sums, and those where imblint does worst."""
    repositories = sorted(
        path for path in folder.iterdir() if path.is_dir() and path.name[0] != "."
    )
    times = {path.name: medians(path, commands, rounds) for path in repositories}
    sums = (
        Run(sum(r.wall for r in runs), sum(r.cpu for r in runs), max(r.mebibytes for r in runs))
        for runs in zip(*times.values(), strict=True)
    )
    report(f"{len(times)} {title}, summed", *sums)
    for name in sorted(times, key=lambda name: times[name][1].wall / times[name][0].wall)[:shown]:
        report(f"  {name}", *times[name])


def measure(ordinary, large, work, scratch, rounds):
    imblint, leakproof, ruff = (work / tool / "bin" / tool for tool in ("imblint", *PEERS))
    cold, cached = [imblint, "check", "--no-cache"], [imblint, "check"]
    peer = [leakproof, "check", "."]
    os.environ["IMBLINT_CACHE_DIR"] = str(scratch / "cache")
    script = min(training_scripts(ordinary), key=lambda path: abs(lines_of(path) - 300))
    (alone := scratch / "script").mkdir()
    shutil.copy(script, alone)

    each_alone("ordinary repositories", ordinary, [cold, peer], rounds, shown=5)
    first, again, theirs = medians(ordinary, [cached, cached, peer], 1)
    report("all of them as one tree", first, theirs)
    report("the same, nothing changed", again, theirs)
    each_alone("large projects", large, [cold, peer], rounds, shown=None)
    for name in PLAIN_LIBRARIES:
        commands = [cold, [ruff, "check", "--no-cache"]]
        report(f"{name}, against ruff", *medians(work / "libraries" / name, commands, 3 * rounds))

    ways = {
        f"one script of {lines_of(script)} lines": cold,
        "  nothing changed": cached,
        **{f"  {name}": [*cold, "--output-format", name] for name in FORMATS},
        "  --diff": [*cold, "--diff"],
        "  show": [imblint, "show", "--no-cache"],
        "  check_paths": [
            imblint.with_name("python"),
            "-c",
            "import imblint; imblint.check_paths('.')",
        ],
    }
    *ours, theirs = medians(alone, [*ways.values(), peer], 7 * rounds)
    for title, timed in zip(ways, ours, strict=True):
        report(title, timed, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ordinary", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--work", type=Path, help="keep the environments here, outside any project")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        install(work)
        measure(arguments.ordinary, arguments.large, work, Path(scratch), arguments.rounds)


if __name__ == "__main__":
    main()
