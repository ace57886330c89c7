import re
import tomllib
from pathlib import Path

import pytest
from project_samples import LEAK, found

from imblint.checking.check import check
from imblint.core.errors import UsageError
from imblint.project.config import KEYS, Configs, Options

UNCHECKED = {"IMB900", "IMB901", "IMB902"}
MANUAL = (Path(__file__).parents[2] / "docs/configuration.md").read_text()


@pytest.fixture
def config(write, tmp_path):
    def read(text, **options):
        write({"pyproject.toml": f"[tool.imblint]\n{text}\n"})
        return Configs(Options(**options)).at(str(tmp_path))

    return read


def test_rules_by_code_prefix_and_name(config):
    text = 'select = ["imb00", "IMB010", "auc-from-labels"]\nignore = ["IMB002", "syntax-error"]'
    numbers = [1, 3, 4, 5, 6, 7, 8, 9, 10, 16, 900, 902]
    assert config(text).selected == {f"IMB{number:03}" for number in numbers}


def test_flags_outrank_the_file(config):
    text = 'ignore = ["IMB001"]\nfail-on = "note"'
    chosen = config(text, select=["IMB001", "IMB002"], ignore=["IMB002"], fail_on="error")
    assert (chosen.selected, chosen.fail_on) == ({"IMB001", *UNCHECKED}, "error")
    assert not config("read-data = true", read_data=False).settings.read_data


def test_dotted_keys_need_no_quotes(config):
    settings = config('functions.utils.even = "sampler"\ntargets.rows.csv = [9, 1]').settings
    assert (settings.functions, settings.targets) == (
        {"utils.even": "sampler"},
        {"rows.csv": (9, 1)},
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fail_on = 'note'", "did you mean `fail-on`?"),
        ("zzz = 1", "the keys are select, "),
        ("select = ['IMB01O']", "unknown rule `IMB01O`; did you mean"),
        ("select = ['IMB4']", "did you mean `IMB004`?"),
        ("ignore = ['acuracy-only']", "did you mean `accuracy-only`?"),
        ("ignore = ['']", "unknown rule"),
        ("select = 'IMB001'", "`select` must be a list of strings"),
        ("exclude = [1]", "`exclude` must be a list of strings"),
        ("fail-on = 'warn'", "did you mean `warning`?"),
        ("balance = ['skewed']", "`balance` must be one of"),
        ("skew-ratio = nan", "a number above 1"),
        ("skew-ratio = true", "a number above 1"),
        ("read-data = 'no'", "true or false"),
        ("targets.label = 'skewd'", "did you mean `skewed`?"),
        ("targets.label = [0.9, 0.1]", "the rows of each class"),
        ("functions.even = 'resampler'", "did you mean `sampler`?"),
        ("per-file-ignores = { 'a.py' = ['IMB0001'] }", "did you mean `IMB001`?"),
        ("select = [", "is not valid TOML"),
    ],
)
def test_bad_config_gives_one_line_with_the_file_and_the_cause(config, text, expected):
    with pytest.raises(UsageError, match=r"\A.*pyproject\.toml.*\Z") as error:
        config(text)
    assert expected in str(error.value)


def test_manual_lists_every_key_and_its_example_is_valid(write, tmp_path):
    keys = MANUAL.partition("## Keys")[2].partition("###")[0]
    assert tuple(re.findall(r"(?m)^\| `([a-z-]+)` ", keys)) == KEYS
    example = re.search(r"(?s)```toml\n(.*?)```", MANUAL)[1]
    write({"pyproject.toml": b"\xef\xbb\xbf" + example.replace("\n", "\r\n").encode()})
    fail_on = tomllib.loads(example)["tool"]["imblint"]["fail-on"]
    assert Configs(Options()).at(str(tmp_path)).fail_on == fail_on


def test_nearest_table_decides_alone(write):
    write(
        {
            "pyproject.toml": "[tool.imblint]\nignore = ['IMB001']",
            "own/pyproject.toml": "[tool.imblint]",
            "other/pyproject.toml": "not even [TOML",
            **dict.fromkeys(["a.py", "own/a.py", "other/a.py"], LEAK),
        }
    )
    assert found(select=["IMB001"], ignore=["IMB001"]) == []
    assert found() == [("IMB001", "own/a.py", 6)]


def test_named_config_is_used_everywhere(write):
    write({"ci/lint.toml": "exclude = ['/old']", "old/a.py": LEAK, "new/a.py": LEAK})
    write({"new/pyproject.toml": "[tool.imblint]\nignore = ['ALL']"})
    assert found(config_file=Path("ci/lint.toml")) == [("IMB001", "new/a.py", 6)]
    with pytest.raises(UsageError, match="cannot read config"):
        found(config_file=Path("none.toml"))


def test_exclude_spares_named_files_unless_forced(write):
    write({"pyproject.toml": "[tool.imblint]\nexclude = ['./old']", "old/deep/a.py": LEAK})
    assert check(["."]).checked == ()
    assert found("old/deep/a.py") == [("IMB001", "old/deep/a.py", 6)]
    assert check(["old/deep/a.py", "old"], Options(force_exclude=True)).checked == ()


def test_per_file_ignores(write):
    write({"pyproject.toml": "[tool.imblint.per-file-ignores]\n'demo/' = ['IMB001']"})
    write({"demo/a.py": LEAK, "a.py": LEAK})
    assert found(select=["IMB001"]) == [("IMB001", "a.py", 6)]


def test_missing_path_names_the_nearest(write):
    write({"src/train.py": ""})
    with pytest.raises(UsageError, match=r"`src/trian\.py`; did you mean `src/train\.py`"):
        check(["src/trian.py"])
