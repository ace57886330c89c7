"""One cause gives one finding, and tests are not reports."""

import pytest
from marked_code import check_folder

HEAD = """
import torch
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from torch.utils.data import DataLoader, TensorDataset, WeightedRandomSampler

X, y = make_classification(2000, weights=[0.97])
"""
REPORT = """
X_train, X_test, y_train, y_test = train_test_split(X, y)
print(LogisticRegression().fit(X_train, y_train).score(X_test, y_test))
"""
RESAMPLE = "X, y = SMOTE().fit_resample(X, y)\n"
COUNTS_AS_WEIGHTS = """
sampler = WeightedRandomSampler(torch.bincount(y), len(y))
net = torch.nn.Linear(20, 2)
for inputs, labels in DataLoader(TensorDataset(X, y), sampler=sampler):
    torch.nn.functional.cross_entropy(net(inputs), labels).backward()
"""


def codes(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return sorted(finding.code for finding in check_folder(folder))


@pytest.mark.parametrize(
    ("code", "ignored", "expected"),
    [
        (RESAMPLE + REPORT, [], ["IMB001"]),
        (RESAMPLE + REPORT, ["IMB001"], ["IMB002", "IMB004"]),
        (RESAMPLE + REPORT, ["IMB007"], ["IMB001"]),
        (COUNTS_AS_WEIGHTS, [], ["IMB012"]),
        (COUNTS_AS_WEIGHTS, ["IMB012"], ["IMB011"]),
        (REPORT + RESAMPLE + REPORT, [], ["IMB001", "IMB002", "IMB004"]),
    ],
)
def test_only_a_selected_rule_that_reports_the_cause_hides(tmp_path, code, ignored, expected):
    files = {"train.py": HEAD + code, "pyproject.toml": f"[tool.imblint]\nignore = {ignored}"}
    assert codes(tmp_path, files) == expected


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("conftest.py", ""),
        ("tests/helpers.py", ""),
        ("package/unit_tests/deep/data.py", ""),
        ("test_model.py", "def test_shape():\n    assert len(X) == 2000"),
        ("model_test.py", "class TestModel:\n    def test_shape(self):\n        assert len(X)"),
        ("test/shapes.py", "import unittest"),
        ("plugin.py", "import pytest\n@pytest.fixture(scope='module')\ndef rows():\n    return X"),
    ],
)
def test_test_code_is_no_report_but_its_leaks_count(tmp_path, name, more):
    assert codes(tmp_path, {name: HEAD + REPORT + more}) == []
    assert codes(tmp_path, {name: HEAD + RESAMPLE + REPORT + more}) == ["IMB001"]


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("test.py", ""),
        ("test_model.py", "def test_model():\n    print(X)\ntest_model()"),
        ("test_model.py", "def test_one_epoch(model, loader):\n    return model(loader)"),
        ("test/evaluate.py", ""),
        ("contests/train.py", ""),
    ],
)
def test_script_that_is_only_named_like_a_test_is_a_report(tmp_path, name, more):
    assert codes(tmp_path, {name: HEAD + REPORT + more}) == ["IMB002", "IMB004"]


def test_folder_of_tests_above_the_project_says_nothing(tmp_path):
    assert codes(tmp_path / "tests" / "mine", {"train.py": HEAD + REPORT}) == ["IMB002", "IMB004"]


def test_a_rebalancing_that_is_not_reported_still_shows_that_a_split_is_of_classes(tmp_path):
    code = HEAD + "train_test_split(*SMOTE().fit_resample(X, y))\n"
    files = {"train.py": code, "pyproject.toml": '[tool.imblint]\nignore = ["IMB001"]'}
    assert codes(tmp_path, files) == ["IMB004"]
