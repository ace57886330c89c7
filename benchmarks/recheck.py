"""Print the seconds that the language server's check takes after an edit, and libcst's parse.

python benchmarks/recheck.py SCRIPT
"""

import json
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import libcst

from imblint.checking.check import Options, check

EDITS = 5


def seconds(work, *args, **keywords):
    start = time.perf_counter()
    work(*args, **keywords)
    return time.perf_counter() - start


def main():
    path = Path(sys.argv[1])
    options = Options(cache=False, jobs=1, force_exclude=True)
    texts = [f"{path.read_text(errors='replace')}\nedit = {n}\n" for n in range(EDITS + 1)]
    recheck = partial(check, [path], options, memo={})
    _, *checks = (seconds(recheck, overlays={path: text}) for text in texts)
    _, *parses = (seconds(libcst.parse_module, text) for text in texts)
    print(json.dumps([statistics.median(checks), statistics.median(parses)]))


if __name__ == "__main__":
    main()
