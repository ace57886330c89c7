import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest

import imblint
import runtime_checks as rc

DOCS = Path(__file__).parents[2] / "docs"

matplotlib.use("Agg")


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def test_the_walkthrough_prints_what_its_page_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["walkthrough.py", str(tmp_path / "picture.png")])
    with rc.watch(strict=True):
        runpy.run_path(str(DOCS / "walkthrough.py"), run_name="__main__")
    printed, shown = capsys.readouterr().out, "\n".join(blocks("walkthrough.md", "text"))
    number = re.compile(r"\d+\.\d+")
    assert number.sub("", printed) == number.sub("", shown)
    expected = [float(text) for text in number.findall(shown)]
    assert [float(text) for text in number.findall(printed)] == pytest.approx(expected, abs=0.021)
    assert (tmp_path / "picture.png").stat().st_size > 10_000


def test_the_walkthrough_lints_clean():
    assert list(imblint.check_paths([DOCS / "walkthrough.py"], cache=False)) == []


@pytest.mark.filterwarnings("error")
def test_the_image_example_passes_its_own_checks():
    names = {}
    with rc.watch(strict=True):
        exec(*blocks("walkthrough.md", "python"), names)
    images, labels = next(iter(names["train"]))
    assert images.shape == (32, 3, 16, 16)
    assert 4 < labels.sum() < 28


def test_the_manuals_first_example_warns_as_shown():
    with pytest.warns(rc.ImbalanceWarning) as caught:
        exec(blocks("runtime.md", "python")[0], {})
    assert str(caught[0].message) in blocks("runtime.md", "text")[0]


def test_the_manual_names_every_public_name():
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("runtime.md", "remedies.md"))
    assert [name for name in rc.__all__ if name not in manual and "ipython" not in name] == []


@pytest.mark.filterwarnings("error")
def test_the_example_of_a_comparison_passes_its_own_checks():
    names = {}
    with rc.watch(strict=True):
        exec(*blocks("remedies.md", "python"), names)
    assert names["comparison"].winner
