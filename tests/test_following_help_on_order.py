"""Follow the help of the rules about the order of cells, classes and columns."""

import pytest
from test_following_help import TENSORS, follow, pytestmark  # noqa: F401

FITTED = """
model = LogisticRegression().fit(X_train, y_train)
predicted = model.predict(X_test)
"""
THREE_CLASSES = """
from collections import Counter
import pandas as pd
X, y = make_classification(900, 6, n_informative=4, n_classes=3, weights=[0.1, 0.7], random_state=3)
pd.DataFrame({"y": y}).to_csv("rows.csv")
table = pd.read_csv("rows.csv")
"""


@pytest.mark.parametrize(
    ("says", "reading", "rewrite"),
    [
        (
            "the cells are",
            "tp, fp, fn, tn = matrix.ravel()\nrecall = tp / (tp + fn)",
            {"tp, fp, fn, tn": "<0>"},
        ),
        (
            "compute",
            "recall = matrix[0, 0] / matrix[0].sum()",
            {"recall = matrix[0, 0] / matrix[0].sum()": "<1> = matrix.ravel()\nrecall = <0>"},
        ),
        (
            "row sums",
            "recalls = np.diag(matrix) / matrix.sum(axis=0)\nrecall = recalls[1]",
            {"sum(axis=0)": "<0>"},
        ),
        (
            "the order that its library takes",
            "tn, fp, fn, tp = confusion_matrix(predicted, y_test).ravel()\nrecall = tp / (tp + fn)",
            {"(predicted, y_test)": "(y_test, predicted)"},
        ),
        (
            "from the row sums",
            "tp = np.diag(matrix)\nfn = matrix.sum(0) - tp\nrecall = (tp / (tp + fn))[1]",
            {"sum(0)": "sum(1)"},
        ),
    ],
)
def test_a_matrix_gives_the_library_s_recall(follow, says, reading, rewrite):  # noqa: F811
    matrix = "matrix = confusion_matrix(y_test, predicted)"
    error = "result = abs(recall - recall_score(y_test, predicted))"
    before, after = follow("IMB019", says, FITTED, matrix, reading, error, rewrite=rewrite)
    assert before > 0.1
    assert after == pytest.approx(0)


@pytest.mark.parametrize(
    ("says", "weights", "rewrite"),
    [
        ("sort_index", '1 / table["y"].value_counts().values', {"counts()": "counts()<0>"}),
        (
            "np.unique",
            'compute_class_weight("balanced", classes=table["y"].unique(), y=table["y"])',
            {'table["y"].unique()': '<0>(table["y"])'},
        ),
        (
            "sorted",
            "[1 / size for size in counter.values()]",
            {"size for size in counter.values()": "counter[label] for label in <0>(counter)"},
        ),
    ],
)
def test_the_rarest_class_gets_the_most_weight(follow, says, weights, rewrite):  # noqa: F811
    program = f"""
        counter = Counter(table["y"])
        criterion = torch.nn.CrossEntropyLoss(torch.tensor({weights}).float())
        criterion(torch.nn.Linear(6, 3)(torch.tensor(X).float()), torch.tensor(y)).backward()
        result = int(criterion.weight.argmax())
    """
    before, after = follow("IMB023", says, TENSORS, THREE_CLASSES, program, rewrite=rewrite)
    assert after == 0 != before


@pytest.mark.parametrize("taken", ["[:, 0]", ".max(axis=1)"])
def test_the_positive_column_ranks_better(follow, taken):  # noqa: F811
    score = f"result = average_precision_score(y_test, model.predict_proba(X_test){taken})"
    before, after = follow("IMB024", "column", FITTED, score, rewrite={taken: "<0>"})
    assert after > 2 * before


@pytest.mark.parametrize(
    ("says", "score", "rewrite"),
    [
        ("pos_label", "f1_score(y, model.fit(X, y).predict(X))", {"(X))": "(X), <0>=0)"}),
        ("f1_macro", 'cross_val_score(model, X, y, scoring="f1").mean()', {'"f1"': "<0>"}),
    ],
)
def test_the_rare_class_scores_lower(follow, says, score, rewrite):  # noqa: F811
    data = "X, y = make_classification(1200, weights=[0.05], class_sep=0.5, random_state=1)"
    parts = data, "model = LogisticRegression()", f"result = {score}"
    before, after = follow("IMB024", says, *parts, rewrite=rewrite)
    assert before > 0.95
    assert after < 0.8
