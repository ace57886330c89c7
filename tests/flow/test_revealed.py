"""The cases in the Markdown files beside this one: each heading is a test, each block a file.

A block is `main.py` unless its first line is `# file: name`. `# revealed:` says what a probe on its
line shows, once for each time that it runs, or `never`. `# lost:` names the limit met on that line.
"""

import re
from pathlib import Path

import pytest
from revealing import ROOT, run


def cases():
    for page in sorted(Path(__file__).parent.glob("*.md")):
        for section in page.read_text(encoding="utf-8").split("\n## ")[1:]:
            blocks = re.findall(r"```python\n(?:# file: (\S+)\n)?(.*?)```", section, re.DOTALL)
            files = {name or "main.py": text for name, text in blocks}
            yield pytest.param(files, id=f"{page.stem}: {section.splitlines()[0]}")


def marked(files, marker):
    return {
        (ROOT / name, number): found[1].split("; ")
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if (found := re.search(rf"# {marker}: (.*?)(?:  #|$)", line)) and found[1] != "never"
    }


@pytest.mark.parametrize("files", list(cases()))
def test_case(files):
    domain = run(files).domain
    assert marked(files, "revealed")
    assert domain.revealed == marked(files, "revealed")
    assert domain.losses == marked(files, "lost")
