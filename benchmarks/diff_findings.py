"""Show what a change does to the findings on many repositories, and to the CPU time.

python benchmarks/diff_findings.py OLD_IMBLINT NEW_IMBLINT REPOSITORY [REPOSITORY ...]

Each version is an `imblint` command, or a JSON file that `--save` wrote from the new one.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from pathlib import Path


def check(command, repository, timeout):
    """The findings and the CPU seconds of one cold run; no findings if it gave no answer."""
    arguments = ["check", "--no-cache", "--jobs", "1", "--output-format", "json", "."]
    start = os.times()
    try:
        run = subprocess.run(
            [Path(command).absolute(), *arguments],
            cwd=repository,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        if run.returncode not in (0, 1):
            print(f"! {repository.name}: {run.stderr.strip()[-300:]}")
        findings = json.loads(run.stdout or "null")
    except subprocess.TimeoutExpired:
        print(f"! {repository.name}: {command} gave no answer in {timeout} s")
        findings = None
    end = os.times()
    seconds = end.children_user + end.children_system - start.children_user - start.children_system
    return {"findings": findings, "seconds": seconds}


def runner(version, timeout):
    if not version.endswith(".json"):
        return lambda repository: check(version, repository, timeout)
    saved = json.loads(Path(version).read_text())
    return lambda repository: saved.get(repository.name, {"findings": None, "seconds": 0})


def by_place(findings, parts):
    keys = ("path", "cell", "line", "code", "severity")
    return {
        (*(finding[key] for key in keys), *(json.dumps(finding[part]) for part in parts)): finding
        for finding in findings
    }


def differences(old, new, parts):
    before, after = by_place(old, parts), by_place(new, parts)
    yield from (("-", finding) for key, finding in before.items() if key not in after)
    yield from (("+", finding) for key, finding in after.items() if key not in before)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--also", default="", help="more fields to compare: message,help,trace,fix")
    parser.add_argument("--save", type=Path, help="keep the new version's results in this file")
    parser.add_argument("--timeout", type=float, default=120)
    arguments = parser.parse_args()
    run_old, run_new = (runner(v, arguments.timeout) for v in (arguments.old, arguments.new))
    parts = [part for part in arguments.also.split(",") if part]
    results, changes, seconds = {}, Counter(), Counter()
    for repository in arguments.repositories:
        old, new = run_old(repository), run_new(repository)
        results[repository.name] = new
        if old["findings"] is None or new["findings"] is None:
            continue
        seconds.update(old=old["seconds"], new=new["seconds"])
        for sign, finding in differences(old["findings"], new["findings"], parts):
            changes[finding["code"], sign] += 1
            cell = f"cell {finding['cell']}:" if finding["cell"] else ""
            place = f"{repository.name}/{finding['path']}:{cell}{finding['line']}"
            print(sign, place, finding["code"], finding["severity"], finding["message"], flush=True)
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    print(", ".join(f"{code} {sign}{n}" for (code, sign), n in sorted(changes.items())) or "same")
    print(f"CPU time: {seconds['old']:.1f} s before, {seconds['new']:.1f} s after")


if __name__ == "__main__":
    main()
