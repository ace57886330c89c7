"""Write `docs/rules/` from the rules' docstrings: `python docs/make_rule_pages.py`."""

from __future__ import annotations

from pathlib import Path

from imblint.analysis.findings import HIDES, SILENT_IN_TESTS
from imblint.core.catalog import Rule, rules

NOTICE = "<!-- Written by docs/make_rule_pages.py. Edit that script or the rule's docstring. -->"

INDEX = """\
# Rules

`imblint explain IMB001` prints a rule's page in the terminal.

| code | name | usual severity | what it reports |
|---|---|---|---|
{rows}

## Terms

**Rebalancing** is anything that changes how many rows each class has: a sampler or an ensemble
from imbalanced-learn, drawing or repeating one class's rows by hand, or a loader that draws by
class. A shuffle, a bootstrap, a subsample that ignores the labels, a time series' `resample`,
outlier removal and `make_imbalance` are not rebalancing.

**Weighting** leaves the rows alone and makes one class count for more in the loss: `class_weight`,
a `sample_weight` computed from the labels, a loss's `weight` or `pos_weight`, a booster's
`scale_pos_weight`, `is_unbalance` or `auto_class_weights`, or a focal alpha for each class.
Weights that treat all classes alike do not count.

**Held-out data** is the part that a split set aside, or data that is scored and never trained on.
imblint follows the values to tell, and trusts a name such as `X_test` only when it cannot.

**Class balance** is skewed, balanced or unknown. A target is skewed when its largest class has at
least `skew-ratio` (by default 3) times the rows of its smallest. [Class balance](../balance.md)
lists the evidence.

**Severity** says what is at stake.

| severity | meaning |
|---|---|
| error | a reported number is wrong, or a remedy does not work |
| warning | a number is right but misleads |
| note | advice, or a warning that depends on an unknown class balance; does not fail a run |

**One cause gives one finding**, placed on the call that has to change. If a helper resamples or
scores rightly for one caller and wrongly for another, that is the wrong caller's call. A finding
hides those that merely follow from it, unless its own rule is switched off.

| this finding | hides the resulting |
|---|---|
{hiding}

**Tests are not reports.** {silent_in_tests} are silent in test code, and in what
only it runs. Test code is a `conftest.py`, a file with a pytest fixture, and anything in a folder
such as `tests` or `unit_tests`. A file or folder with a name such as `test` or `test_model` counts
only if the file imports pytest or unittest, or has a test that nothing calls.

## How the harm was measured

One script prints every measured figure on these pages, which round them. Run it in a clone, with
the `dev` extra installed:

```sh
python benchmarks/harm.py          # all rules: about 90 s on one core of an AMD EPYC
python benchmarks/harm.py IMB004   # one rule
```

Unless a page says otherwise, the data is scikit-learn's `make_classification` with 4,000 rows, 20
features (8 informative) and 5% positives. Models are scored on "fresh rows": 20,000 more from the
same source, which no step has seen. A forest has 25 trees. A network has one hidden layer of 32
units, and trains for 10 epochs with Adam. Each figure is the mean over seeds 0 to 4, except that
those for IMB004 are exact. The libraries were scikit-learn 1.9.1, imbalanced-learn 0.14.2,
LightGBM 4.7.0, Keras 3.16.0 and torch 2.13.0.

Each seed makes another problem, and F1 or recall often differs by 0.2 or more between them; the
script prints the range beside each mean. Read the figures as the rough size of an effect on
synthetic data. The examples on the pages are smaller, and print other numbers.
"""


def rule_page(rule: Rule) -> str:
    module = rule.load()
    return (
        f"# {rule.code}: {rule.name}\n\n{module.__doc__}\n"
        f"Usual severity: {module.SEVERITY}. The [index](README.md) explains the terms, and how "
        "the figures were measured.\n"
    )


def index_row(rule: Rule) -> str:
    module = rule.load()
    summary = str(module.__doc__).partition("\n")[0]
    return f"| [{rule.code}]({rule.code}.md) | {rule.name} | {module.SEVERITY} | {summary} |"


def pages() -> dict[str, str]:
    """The text of each page, by file name."""
    texts = {f"{code}.md": rule_page(rule) for code, rule in rules().items()}
    texts["README.md"] = INDEX.format(
        rows="\n".join(map(index_row, rules().values())),
        hiding="\n".join(f"| {code} | {', '.join(hidden)} |" for code, hidden in HIDES.items()),
        silent_in_tests=" and ".join(", ".join(SILENT_IN_TESTS).rsplit(", ", 1)),
    )
    return {name: f"{NOTICE}\n\n{text}" for name, text in texts.items()}


if __name__ == "__main__":
    folder = Path(__file__).parent / "rules"
    folder.mkdir(exist_ok=True)
    for name, text in pages().items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
