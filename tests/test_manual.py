"""The rules' manual pages: their examples are true, and the copies in `docs/` are current."""

import os
import re
import runpy
from pathlib import Path

import pytest

import imblint
from imblint.core.catalog import rules

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = ["What it finds", "Why it matters", "Bad", "Good", "When to ignore it"]

every_rule = pytest.mark.parametrize("rule", rules().values(), ids=rules())


def example(rule, heading):
    (code,) = re.findall(rf"## {heading}\n\n```python\n(.*?)```", rule.load().__doc__, re.DOTALL)
    return code


@every_rule
def test_page_has_a_summary_and_the_usual_sections(rule):
    page = rule.load().__doc__
    assert re.match(r".+\.\n\n## ", page)
    assert re.findall(r"^## (.+)", page, re.MULTILINE) == SECTIONS


@every_rule
def test_bad_example_fires_its_rule_alone(rule, tmp_path):
    findings = imblint.check_source(example(rule, "Bad"), tmp_path / "bad.py")
    assert [(item.code, item.severity) for item in findings] == [(rule.code, rule.load().SEVERITY)]


@every_rule
def test_good_example_is_silent(rule, tmp_path):
    assert imblint.check_source(example(rule, "Good"), tmp_path / "good.py") == []


@every_rule
@pytest.mark.parametrize("heading", ["Bad", "Good"])
def test_example_runs_with_the_real_libraries(rule, heading, monkeypatch, capsys):
    monkeypatch.setenv("KERAS_BACKEND", os.environ.get("KERAS_BACKEND", "torch"))
    names = {}
    exec(compile(example(rule, heading), f"<{rule.code} {heading}>", "exec"), names)

    # An example either prints its result or trains a torch model.
    printed = capsys.readouterr().out
    assert printed or names["model"].weight.grad.isfinite().all()
    assert "nan" not in printed


def test_pages_in_docs_are_current():
    pages = runpy.run_path(str(DOCS / "make_rule_pages.py"))["pages"]()
    saved = {path.name: path.read_text(encoding="utf-8") for path in (DOCS / "rules").iterdir()}
    assert saved == pages, "run `python docs/make_rule_pages.py`"


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links(page):
    """Each relative link of a page, as the file that it leads to and the heading there."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    linked = {target for target, _ in links(DOCS.parent / "README.md")}
    assert {page.resolve() for page in DOCS.glob("*.md")} <= linked
