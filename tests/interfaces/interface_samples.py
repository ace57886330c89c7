"""Inputs and constructors that the tests of the interfaces share."""

import json
import os
import subprocess
import sys
from pathlib import Path

from imblint.core.findings import Finding, Span
from imblint.reports.report import Report
from imblint.sources.reading import load

ROOT = Path(__file__).parents[2]
IMBLINT = [sys.executable, "-m", "imblint"]

IMPORTS = """\
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
"""
DATA = "X, y = make_classification(n_samples=2000, weights=[0.95])\n"
RESAMPLE = "X_res, y_res = SMOTE().fit_resample(X, y)\n"
SPLIT_RESAMPLED = "X_tr, X_te, y_tr, y_te = train_test_split(X_res, y_res, stratify=y_res)\n"
PLAIN_SPLIT = "X_tr, X_te, y_tr, y_te = train_test_split(X, y)\n"
STRATIFIED_SPLIT = "X_tr, X_te, y_tr, y_te = train_test_split(X, y, stratify=y)\n"
SCORE = "model = LogisticRegression().fit(X_tr, y_tr)\nprint(f1_score(y_te, model.predict(X_te)))\n"

LEAKY = IMPORTS + DATA + RESAMPLE + SPLIT_RESAMPLED + SCORE
"""One error: IMB001 at 7:16."""
UNSTRATIFIED = IMPORTS + DATA + PLAIN_SPLIT + SCORE
"""One warning: IMB004 at 7:26, whose fix gives CLEAN."""
CLEAN = IMPORTS + DATA + STRATIFIED_SPLIT + SCORE
UNKNOWN_BALANCE = UNSTRATIFIED.replace(
    DATA,
    'import pandas as pd; df = pd.read_csv("rows.csv")\n'
    'X, y = df.drop(columns="fraud"), df["fraud"]\n',
)
"""One note, IMB004, unless there is a rows.csv."""


def notebook(*sources, **layout):
    """A Markdown cell, then one code cell for each source; so the first of those is cell 2."""
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# Fraud"]}]
    for source in sources:
        lines = source.removesuffix("\n").splitlines(keepends=True)
        outputs = [{"output_type": "stream", "name": "stdout", "text": ["caf\u00e9\n"]}]
        code = {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs}
        cells.append({**code, "source": lines})
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **layout}) + "\n"


LEAKY_NOTEBOOK = notebook(IMPORTS + DATA, RESAMPLE, SPLIT_RESAMPLED + SCORE)
"""One error: IMB001 at cell 3:1:16."""


def span_of(fragment, text, path="train.py", cell=None):
    start = text.index(fragment)
    before, through = text[:start].split("\n"), text[: start + len(fragment)].split("\n")
    return Span(path, cell, len(before), len(before[-1]) + 1, len(through), len(through[-1]) + 1)


def finding_at(span, **fields):
    defaults = {
        "code": "IMB001",
        "name": "resample-before-split",
        "severity": "error",
        "message": "rows leak",
        "help": "split first",
    }
    return Finding(span=span, **{**defaults, **fields})


def sources_of(files):
    return lambda path: load(path, files[path]) if path in files else None


def report_of(findings, files, **fields):
    return Report(
        findings, sources_of(files), read_bytes=lambda path: files[str(path)].encode(), **fields
    )


def environment(**changes):
    """The tests' own environment, less whatever would change the colours or the width."""
    dropped = ("NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE", "IMBLINT_DEBUG", "GIT_DIR")
    return {k: v for k, v in os.environ.items() if k not in dropped} | changes


def imblint(*arguments, stdin=b"", **variables):
    """Run the real command in the current folder. Line ends are not translated."""
    done = subprocess.run(
        [*IMBLINT, *arguments],
        input=stdin,
        capture_output=True,
        env=environment(**variables),
        timeout=120,
    )
    done.raw = done.stdout
    done.stdout, done.stderr = done.stdout.decode(errors="replace"), done.stderr.decode()
    return done
