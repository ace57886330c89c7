"""Time the language server's answer to an edit against libcst's parse of the edited file.

python benchmarks/recheck.py FOLDER [--sample N] [--clock cpu|wall] [-v]

Each subfolder of FOLDER is a project. Its training scripts are opened in a real `imblint server`,
and a statement is typed into the middle of each. The time runs from the edit to its diagnostics.
"""

import argparse
import ast
import ctypes
import json
import random
import re
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path

import libcst

EDITS = 7
TARGET = 3
TRAINS = re.compile(r"\.fit\(|\.backward\(")
LENGTHS = (0, 100, 200, 400)


class Editor:
    def __init__(self, project, clock):
        command = [sys.executable, "-P", "-m", "imblint", "server"]
        pipe = subprocess.PIPE
        self.server = subprocess.Popen(command, cwd=project, stdin=pipe, stdout=pipe)
        self.clock = ctypes.c_int(time.CLOCK_MONOTONIC)
        if clock == "cpu":
            ctypes.CDLL(None).clock_getcpuclockid(self.server.pid, ctypes.byref(self.clock))
        self.send("initialize", {"capabilities": {}, "rootUri": project.as_uri()}, id=0)
        self.receive()

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        headers = b"".join(iter(self.server.stdout.readline, b"\r\n"))
        return json.loads(self.server.stdout.read(int(re.search(rb"\d+", headers)[0])))

    def seconds_to_answer(self, method, document, **params):
        start = time.clock_gettime(self.clock.value)
        self.send(f"textDocument/{method}", {"textDocument": document, **params})
        while self.receive().get("params", {}).get("version") != document["version"]:
            pass
        return time.clock_gettime(self.clock.value) - start

    def typing(self, script, text, at):
        """The median over the keystrokes."""
        uri, (line, column) = script.as_uri(), at
        opened = {"uri": uri, "version": 0, "languageId": "python", "text": text}
        self.seconds_to_answer("didOpen", opened)
        indent, times = text.split("\n")[line][:column], []
        for version in range(1, EDITS + 1):
            position = {"line": line, "character": column}
            typed = "e" if times else f"e = 1\n{indent}"
            change = {"range": {"start": position, "end": position}, "text": typed}
            document = {"uri": uri, "version": version}
            times.append(self.seconds_to_answer("didChange", document, contentChanges=[change]))
        return statistics.median(times)

    def close(self):
        self.server.kill()
        self.server.wait()


def middle(text):
    """The line and column of the assignment nearest to the middle; None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return None
    lines = text.split("\n")
    starts = [(n.lineno - 1, n.col_offset) for n in nodes if isinstance(n, ast.Assign)]
    starts = [(line, column) for line, column in starts if not lines[line][:column].strip()]
    return min(starts, key=lambda start: abs(2 * start[0] - len(lines)), default=None)


def parse_seconds(text, clock):
    now = time.process_time if clock == "cpu" else time.perf_counter
    times = []
    for _ in range(3):
        start = now()
        libcst.parse_module(text)
        times.append(now() - start)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=lambda name: Path(name).absolute())
    parser.add_argument("--sample", type=int, default=100, help="projects, one script of each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clock", choices=("cpu", "wall"), default="wall")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()

    chance = random.Random(options.seed)
    projects = sorted(path for path in options.folder.iterdir() if path.is_dir())
    chance.shuffle(projects)
    rows = []
    for project in projects:
        texts = {p: p.read_text(errors="replace") for p in project.rglob("*.py") if p.is_file()}
        scripts = sorted(path for path, text in texts.items() if TRAINS.search(text))
        script = chance.choice(scripts) if scripts else None
        if not script or not (at := middle(text := texts[script])):
            continue
        editor = Editor(project, options.clock)
        try:
            answer = editor.typing(script, text, at)
        finally:
            editor.close()
        lines, parse = text.count("\n"), parse_seconds(text, options.clock)
        rows.append((lines, answer, parse))
        if options.verbose:
            print(f"{answer / parse:5.1f} times, {answer * 1000:6.1f} ms, {lines:5} lines {script}")
        if len(rows) == options.sample:
            break

    for shortest in LENGTHS:
        if chosen := [(answer, parse) for lines, answer, parse in rows if lines >= shortest]:
            answers = sorted(answer * 1000 for answer, _ in chosen)
            ratios = [answer / parse for answer, parse in chosen]
            print(
                f"{shortest:3} lines or more: {sum(r <= TARGET for r in ratios)} of {len(ratios)} "
                f"files within {TARGET} times the parse, median {statistics.median(ratios):.1f} "
                f"times; {statistics.median(answers):.0f} ms, slowest {answers[-1]:.0f} ms"
            )


if __name__ == "__main__":
    main()
