import json
import textwrap

import pytest

from imblint.analysis import run as analysis


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a new repository, which is the working directory. A list is a notebook."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IMBLINT_CACHE_DIR", raising=False)

    def write_files(files):
        for name, content in files.items():
            if isinstance(content, list):
                cells = [{"cell_type": "code", "source": text} for text in content]
                content = json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).encode() if is_text else content)

    return write_files


@pytest.fixture
def analysed(monkeypatch):
    """The names of the entries that were analysed, once for each run."""
    names, analyse = [], analysis.analyse

    def spy(entry, *args, **kwargs):
        names.append(entry.name)
        return analyse(entry, *args, **kwargs)

    monkeypatch.setattr(analysis, "analyse", spy)
    return names
