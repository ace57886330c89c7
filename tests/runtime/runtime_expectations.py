"""Run a function under `watch()`, and compare the findings with its `# expect:` comments."""

import inspect
import re
import warnings

import torch

import runtime_checks as rc


def cases_of(namespace):
    return [name for name in namespace if name.startswith("case_")]


def check_case(case, data):
    lines, first = inspect.getsourcelines(case)
    expected = [
        (number, *match.groups())
        for number, line in enumerate(lines, first)
        if (match := re.search(r"# expect: (IMB\d+) ?(.*)", line))
    ]
    torch.manual_seed(0)
    with warnings.catch_warnings(record=True) as caught, rc.watch() as seen:
        warnings.simplefilter("always")
        case(data)

    found = sorted((f.span.line, f.code, f.message) for f in seen.findings)
    assert [place[:2] for place in found] == [place[:2] for place in expected], found
    for (*_, message), (*_, words) in zip(found, expected, strict=True):
        assert words in message, message
    warned = [w for w in caught if w.category is rc.ImbalanceWarning]
    assert sorted((w.lineno, w.message.code) for w in warned) == [place[:2] for place in expected]
    assert all(w.filename == inspect.getfile(case) for w in warned)
