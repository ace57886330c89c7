import json
import re
import tomllib
from dataclasses import replace

import pytest
from interface_samples import LEAKY, RESAMPLE, finding_at, notebook, report_of, span_of

from imblint.analysis.result import TargetBalance
from imblint.core.findings import Edit, Fix, Span, Step
from imblint.reports import FORMATS, render
from imblint.reports.targets import targets_config

CALL = "SMOTE().fit_resample(X, y)"
SPAN = span_of(CALL, LEAKY)
LEAK = finding_at(
    SPAN,
    trace=(Step(SPAN, "oversampled"), Step(span_of("train_test_split(X_res", LEAKY), "split")),
    fix=Fix("drop it", (Edit(SPAN, "X, y"),)),
)


def rendered(output_format, findings=(LEAK,), files=None):
    return render(output_format, report_of(findings, files or {"train.py": LEAKY}))


def sarif_run(*arguments):
    return json.loads(rendered("sarif", *arguments))["runs"][0]


def test_concise():
    in_cell = replace(LEAK, span=Span("nb.ipynb", 4, 2, 7, 2, 9))
    assert rendered("concise", [LEAK, in_cell]) == (
        "train.py:7:16: IMB001 rows leak\nnb.ipynb:cell 4:2:7: IMB001 rows leak\n"
    )


def test_json():
    place = {"path": "train.py", "cell": None, "line": 7, "column": 16}
    place |= {"end_line": 7, "end_column": 42}
    [item] = json.loads(rendered("json"))
    assert item.pop("trace")[0] == {**place, "message": "oversampled"}
    assert item == {
        "code": "IMB001",
        "name": "resample-before-split",
        "severity": "error",
        "message": "rows leak",
        "help": "split first",
        **place,
        "fix": {"message": "drop it", "edits": [{**place, "text": "X, y"}]},
    }


def test_no_findings_is_still_a_document():
    assert json.loads(rendered("json", [])) == json.loads(rendered("gitlab", [])) == []
    assert sarif_run([])["results"] == []
    assert rendered("github", []) == rendered("full", []) == ""


def test_github_escapes_properties_and_text():
    span = Span("a,b:c%.py", None, 1, 2, 1, 5)
    note = finding_at(span, severity="note", message="99% right")
    assert rendered("github", [note]) == (
        "::notice title=IMB001 resample-before-split,file=a%2Cb%3Ac%25.py,"
        "line=1,endLine=1,col=2,endColumn=5"
        "::a,b:c%25.py:1:2: IMB001 99%25 right%0Ahelp: split first\n"
    )


def test_github_gives_no_columns_for_several_lines():
    assert "line=1,endLine=3::" in rendered("github", [finding_at(Span("a.py", None, 1, 2, 3, 1))])


def test_gitlab_fingerprints_differ_for_twins_and_survive_a_move():
    def items(padding):
        text = padding + RESAMPLE * 2
        first = span_of(CALL, text)
        second = replace(first, line=first.line + 1, end_line=first.line + 1)
        findings = [finding_at(first), finding_at(second)]
        return json.loads(rendered("gitlab", findings, {"train.py": text}))

    before, after = items(""), items("import os\n\n")
    assert before[0]["fingerprint"] != before[1]["fingerprint"]
    assert [item["fingerprint"] for item in before] == [item["fingerprint"] for item in after]
    assert after[0] | {"fingerprint": ""} == {
        "description": "IMB001: rows leak",
        "check_name": "IMB001",
        "fingerprint": "",
        "severity": "major",
        "location": {"path": "train.py", "lines": {"begin": 3, "end": 3}},
    }


def test_sarif_has_the_trace_as_a_code_flow_and_the_manual_as_help():
    run = sarif_run()
    [result] = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "IMB001"
    assert "## Why it matters" in rule["help"]["markdown"]
    steps = [step["location"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [
        (s["message"]["text"], s["physicalLocation"]["region"]["startLine"]) for s in steps
    ] == [
        ("oversampled", 7),
        ("split", 8),
    ]
    for rule in run["tool"]["driver"]["rules"]:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["defaultConfiguration"]["level"] in ("error", "warning", "note")


def test_sarif_keeps_code_and_file_names_literal():
    odd = finding_at(replace(SPAN, path="my é#.py"), message="`{0: 1}` and `m[0](X)`", help="")
    [result] = sarif_run([odd])["results"]
    assert result["message"]["text"] == "`{{0: 1}}` and `m\\[0\\](X)`"
    location = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert location["uri"] == "my%20%C3%A9%23.py"


@pytest.mark.parametrize("layout", [{}, {"indent": None}, {"indent": 4, "ensure_ascii": True}])
def test_ci_formats_point_into_the_notebook_file(layout):
    cell = f'print("é\U0001f600")\nprint("\\t"); {RESAMPLE}'
    files = {"nb.ipynb": notebook(RESAMPLE, cell, **layout)}
    findings = [finding_at(span_of(CALL, cell, "nb.ipynb", 3))]

    [result] = sarif_run(findings, files)["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    line = files["nb.ipynb"].split("\n")[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == CALL
    assert line[: region["startColumn"] - 1].endswith("); X_res, y_res = ")
    assert result["message"]["text"].startswith("cell 3, line 2: ")
    assert f",line={region['startLine']}," in rendered("github", findings, files)
    [item] = json.loads(rendered("gitlab", findings, files))
    assert item["location"]["lines"]["begin"] == region["startLine"]


def test_ci_paths_start_at_the_repository_root(project, monkeypatch):
    (project / ".git").mkdir()
    (project / "models").mkdir()
    monkeypatch.chdir(project / "models")
    assert ",file=models/train.py," in rendered("github")


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize(
    "text",
    [
        "\x1b[31m",
        "\x9b31m",
        "\n::error::x",
        "::error::x",
        "::error ",
        "##[error]",
        "##vso[a]",
        "\r",
    ],
)
def test_users_text_stays_text(output_format, text):
    path, source = f"{text}.py", f"f(x)  # {text}\n"
    span = span_of("f(x)", source, path)
    finding = finding_at(span, message=f"{text} a::b", help=text, trace=(Step(span, text),))
    output = rendered(output_format, [finding], {path: source})
    assert output.replace("\n", "").isprintable()
    assert "##[" not in output and "##vso[" not in output
    commands = re.findall(r"(?m)^\s*::\w.*::", output)
    assert len(commands) == (output_format == "github")
    if output_format == "json":
        assert json.loads(output)[0]["path"] == path


def target(key, balance, counts=(), line=1):
    return TargetBalance(key, Span("a.py", None, line, 1, line, 2), balance, counts, "the data")


def test_targets_become_config():
    odd_key = 'a "b"\\\n\x7f é:y'
    text = targets_config(
        [
            target("rows.csv:fraud", "skewed", (10, 990)),
            target("rows.csv:fraud", "unknown", line=2),
            target(odd_key, "balanced"),
            target("unseen", "unknown"),
            target("label", "skewed"),
            target("label", "balanced", line=3),
            target(None, "skewed", (1, 9)),
        ]
    )
    assert tomllib.loads(text)["tool"]["imblint"]["targets"] == {
        "rows.csv:fraud": [990, 10],
        odd_key: "balanced",
    }
    assert "# a.py:1:1: skewed, the rarest class is 1% of 1,000 rows (the data)\n" in text
    assert '# "label" = "skewed"  # its uses disagree' in text
    assert '# "unseen" = "skewed"  # unknown' in text
