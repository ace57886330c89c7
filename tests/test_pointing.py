"""A finding stands on the call to change, and its words hold for the code at hand."""

from textwrap import dedent

import pytest

import imblint

HEAD = """
import numpy as np
import torch
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import *
from sklearn.model_selection import *
from sklearn.utils.class_weight import compute_class_weight
from xgboost import XGBClassifier

X, y = make_classification(2000, weights=[0.97])
X_a, X_b, y_a, y_b = train_test_split(X, y, stratify=y)
"""
FITTED = "model = LogisticRegression().fit(X_a, y_a)\n"


@pytest.fixture
def check(tmp_path):
    """The one finding of a rule, and the code under each step of its trace."""

    def check(code, program):
        source = HEAD + dedent(program)
        findings = imblint.check_source(source, tmp_path / "train.py")
        [finding] = [found for found in findings if found.code == code]
        lines = source.split("\n")

        def text(span):
            return lines[span.line - 1][span.column - 1 : span.end_column - 1]

        return finding, text(finding.span), [text(step.span) for step in finding.trace]

    return check


@pytest.mark.parametrize(
    ("code", "helpers", "right", "wrong"),
    [
        (
            "IMB015",
            "def judge(a, b): return recall_score(a, b)",
            "judge(y_a, model.predict(X_a))",
            "judge(model.predict(X_b), y_b)",
        ),
        (
            "IMB015",
            "def inner(a, b): return recall_score(a, b)\ndef judge(a, b): return inner(a, b)",
            "judge(y_a, model.predict(X_a))",
            "judge(model.predict(X_b), y_b)",
        ),
        (
            "IMB015",
            "def judge(y_true, y_pred): return recall_score(y_true, y_pred)",
            "",
            "judge(model.predict(X_b), y_b)",
        ),
        (
            "IMB016",
            "def judge(a, b): return average_precision_score(a, b)",
            "judge(y_a, model.predict_proba(X_a)[:, 1])",
            "judge(y_b, model.predict(X_b))",
        ),
        (
            "IMB007",
            "def even(a, b): return SMOTE().fit_resample(a, b)",
            "model.fit(*even(X_a, y_a))",
            "even(X, y)",
        ),
    ],
)
def test_finding_in_a_shared_helper_is_on_the_wrong_call(check, code, helpers, right, wrong):
    last = f'cross_val_score(model, *{wrong}, scoring="f1")' if code == "IMB007" else wrong
    finding, place, _ = check(code, f"{FITTED}{helpers}\n{right}\n{last}")
    assert place == wrong
    assert finding.fix is None


def test_helper_that_swaps_keeps_the_finding(check):
    helper = "def judge(y_true, y_pred): return recall_score(y_pred, y_true)\n"
    _, place, _ = check("IMB015", FITTED + helper + "judge(y_b, model.predict(X_b))")
    assert place == "recall_score(y_pred, y_true)"


def test_names_of_another_function_are_not_advised(check):
    helper = "def guess(rows): return model.predict(rows)\n"
    finding, _, _ = check("IMB016", FITTED + helper + "average_precision_score(y_b, guess(X_b))")
    assert finding.help == "pass the positive class's column of the model's `predict_proba`"


def test_inverted_ratio_is_shown_once(check):
    _, _, steps = check(
        "IMB011",
        """
        params = {"scale_pos_weight": (y == 1).sum() / (y == 0).sum()}
        XGBClassifier(**params, max_depth=2).fit(X, y)
        XGBClassifier(**params, max_depth=4).fit(X, y)
        """,
    )
    assert steps == ["(y == 1).sum() / (y == 0).sum()", "XGBClassifier(**params, max_depth=2)"]


@pytest.mark.parametrize(
    ("weights", "harm"),
    [
        ("{0: 1, 1: 30}", "overstate the rare class"),
        ("{0: 30, 1: 1}", "understate the rare class"),
        ("{0: 1, 1: (y == 1).sum() / (y == 0).sum()}", "understate the rare class"),
    ],
)
def test_probabilities_are_said_to_shift_the_way_that_they_do(check, weights, harm):
    finding, _, _ = check(
        "IMB006",
        f"""
        model = LogisticRegression(class_weight={weights}).fit(X_a, y_a)
        brier_score_loss(y_b, model.predict_proba(X_b)[:, 1])
        """,
    )
    assert finding.message.endswith(harm)


@pytest.mark.parametrize(
    ("unused", "options", "advice"),
    [
        ("SMOTE().fit_resample(X_a, y_a)", "", "train on it"),
        ("SMOTE().fit_resample(X, y)", "", "it is not made from the training part"),
        ("SMOTE().fit_resample(X_b, y_b)", "", "it is not made from the training part"),
        ("SMOTE().fit_resample(X_a, y_a)", "class_weight={0: 1, 1: 30}", "remove it: "),
    ],
)
def test_unused_remedy_is_not_put_to_work_where_that_is_a_mistake(check, unused, options, advice):
    finding, _, _ = check("IMB014", f"{unused}\nLogisticRegression({options}).fit(X_a, y_a)")
    assert finding.help.startswith(advice)


def test_unused_remedy_of_a_training_part_that_is_split_again(check):
    finding, _, _ = check(
        "IMB014",
        """
        SMOTE().fit_resample(X_a, y_a)
        X_c, X_d, y_c, y_d = train_test_split(X_a, y_a, stratify=y_a)
        LogisticRegression().fit(X_c, y_c)
        """,
    )
    assert finding.help.startswith("its rows are split again")


def test_third_part_of_a_torch_split_is_not_called_training_labels(check):
    finding, _, _ = check(
        "IMB001",
        """
        data = torch.utils.data.TensorDataset(*SMOTE().fit_resample(X, y))
        train, valid, test = torch.utils.data.random_split(data, [0.6, 0.2, 0.2])
        """,
    )
    assert finding.help == "split first, then resample only the training part"
