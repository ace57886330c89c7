"""Time imblint and its peers side by side, as whole processes. Needs Linux or macOS, and PyPI.

python benchmarks/compare.py CORPUS [OTHER_FOLDER ...]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PEERS = ("ml-leakproof", "mlguard-lint", "ruff")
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
            pip(work / tool, "install", *([tool] if tool in PEERS else ["click", "libcst"]))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")  # A build leaves files behind.
        shutil.copytree(HERE.parent, source, ignore=shutil.ignore_patterns(".*", "build", "venv"))
        pip(work / "imblint", "install", "--force-reinstall", "--no-deps", source)
    if not (work / "libraries").exists():
        flags = ("--no-deps", "--no-compile", "--target", work / "libraries")
        pip(work / "imblint", "install", *flags, "pandas", "scipy")
    for tool, wanted in {"imblint": ("imblint", "libcst"), **{p: (p,) for p in PEERS}}.items():
        code = f"from importlib.metadata import version\nfor n in {wanted}: print(n, version(n))"
        subprocess.run([work / tool / "bin/python", "-I", "-c", code], check=True)


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".imblint_cache"))
    return target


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


def compare(title, folder, commands, rounds, prepare=lambda: None):
    """The commands take turns, after a round that warms the disk and fills imblint's cache."""
    runs = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            prepare()
            runs[name].append(run(command, folder))
    print(f"\n{title}")
    for name, (_, *timed) in runs.items():
        wall, cpu, memory = map(statistics.median, zip(*timed, strict=True))
        spread = f"{min(timed).wall:.3f} to {max(timed).wall:.3f}"
        print(
            f"  {name:20} {wall:7.3f} s ({spread}), CPU {cpu:7.3f} s, {memory:4.0f} MiB", flush=True
        )


def editor(python, folders):
    for folder in folders:
        print(f"\nAn edit in the editor, in the projects of {folder.name}", flush=True)
        subprocess.run([python, HERE / "recheck.py", folder], check=True)


def measure(corpus, others, work, scratch, rounds):
    imblint, leakproof, mlguard, ruff = (work / t / "bin" / t for t in ("imblint", *PEERS))
    python = imblint.with_name("python")
    folders = [copy(folder, scratch / f"input{n}") for n, folder in enumerate([corpus, *others])]
    script = min(training_scripts(folders[0]), key=lambda path: abs(lines_of(path) - 300))
    (alone := scratch / "script").mkdir()
    shutil.copy(script, alone)
    time.sleep(2)  # imblint does not trust the time stamp of a file that has just changed.

    def checks(path):
        return {
            "imblint": [imblint, "check", "--no-cache", path],
            "imblint, cached": [imblint, "check", path],
            "ml-leakproof": [leakproof, "check", path],
        }

    def extras(path):
        cold = checks(path)["imblint"]
        api = f"import imblint; imblint.check_paths({path!r})"
        return {
            **{name: [*cold, "--output-format", name] for name in FORMATS},
            "--diff": [*cold, "--diff"],
            "--jobs 1": [*cold, "--jobs", "1"],
            "check_paths": [python, "-c", api],
        }

    compare("The corpus", folders[0], checks("."), rounds)
    compare("The corpus, slowest peer", folders[0], {"mlguard-lint": [mlguard, "."]}, 1)
    for given, folder in zip(others, folders[1:], strict=True):
        compare(given.name, folder, checks("."), min(rounds, 3))
    commands = checks(script.name) | {"imblint --help": [imblint, "--help"]}
    compare(f"One script of {lines_of(script)} lines", alone, commands, 4 * rounds)
    size = sum(map(lines_of, (work / "libraries").rglob("*.py")))
    commands = {tool.name: [tool, "check", "--no-cache", "."] for tool in (imblint, ruff)}
    compare(f"pandas and SciPy, {size:,} lines", work / "libraries", commands, rounds)
    editor(python, folders)

    for title, folder, path in ("corpus", folders[0], "."), ("script", alone, script.name):
        compare(f"Other ways to check the {title}, cold", folder, extras(path), min(rounds, 3))
        fix, target = {"--fix": [imblint, "check", "--fix", path]}, scratch / "fixed"
        compare(f"Fixing the {title}", target, fix, min(rounds, 3), partial(copy, folder, target))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a folder with one project in each subfolder")
    parser.add_argument("others", type=Path, nargs="*", help="more such folders")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--work", type=Path, help="keep the environments here, outside any project")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        install(work)
        measure(arguments.corpus, arguments.others, work, Path(scratch), arguments.rounds)


if __name__ == "__main__":
    main()
