"""Each folder of `fixtures/fixes` holds a script before and after the fix of the rule it names."""

import ast
import json
import runpy

import pytest
from fixed_code import DATA, FIT, SCORE, SPLIT, findings, fixed, notebook, script
from marked_code import FIXTURES

from imblint.fixes.plans import PLANS

CASES = sorted((FIXTURES / "fixes").iterdir())
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def code_of(case):
    return case.name[:6].upper()


def read(case, name):
    return (case / f"{name}.py").read_text(encoding="utf-8")


def test_every_fix_has_a_case():
    assert set(map(code_of, CASES)) == set(PLANS)


@each_case
def test_the_fix_gives_the_expected_text(case, tmp_path):
    assert fixed(tmp_path, read(case, "before"), code_of(case)) == read(case, "after")


@each_case
def test_the_fixed_script_has_no_error_and_is_left_alone(case, tmp_path):
    after = read(case, "after")

    left = findings(tmp_path, after)

    assert [str(f) for f in left if f.code == code_of(case) or f.severity == "error"] == []
    assert fixed(tmp_path, after, "IMB") == after


@each_case
def test_the_fixed_script_runs(case):
    """The scripts' own assertions check the effect of the fix."""
    assert runpy.run_path(str(case / "after.py"))


@each_case
def test_the_fix_works_across_cells(case, tmp_path):
    before = read(case, "before")
    cells = [ast.get_source_segment(before, node) for node in ast.parse(before).body]
    # A report moves with the resampling only from the same cell.
    cells = "\0".join(cells).replace("\0print(", "\nprint(").split("\0")

    result = json.loads(fixed(tmp_path, notebook(*cells), code_of(case), "train.ipynb"))

    joined = "\n".join("".join(cell["source"]) for cell in result["cells"])
    assert ast.dump(ast.parse(joined)) == ast.dump(ast.parse(read(case, "after")))


def test_a_shown_value_moves_to_the_end_of_the_splits_cell(tmp_path):
    resampling = "smote = SMOTE()\nX, y = smote.fit_resample(X, y)\nX.shape"
    text = notebook(DATA, resampling, SPLIT.strip(), FIT)

    cells = json.loads(fixed(tmp_path, text, "IMB001", "train.ipynb"))["cells"]

    assert ["".join(cell["source"]) for cell in cells[1:3]] == [
        "smote = SMOTE()",
        SPLIT + "X_train, y_train = smote.fit_resample(X_train, y_train)\nX_train.shape",
    ]


def test_uncounted_labels_are_stratified_once_smote_and_a_metric_rule_out_a_lone_row(tmp_path):
    smote = "X_train, y_train = SMOTE().fit_resample(X_train, y_train)\n"
    text = script(DATA, "X, y = load()\n", SPLIT.replace("stratify=y, ", ""), smote, FIT, SCORE)

    assert "stratify=y" in fixed(tmp_path, text, "IMB004")


def test_uncounted_labels_get_stratified_folds_which_accept_a_class_of_one_row(tmp_path):
    labels = "from sklearn.model_selection import KFold\nX, y = eval('X, [2, *y[1:]]')\n"
    text = script(DATA, labels, "scores = cross_val_score(model, X, y, cv=KFold())\n")

    assert "cv=StratifiedKFold()" in fixed(tmp_path, text, "IMB004")
    with pytest.warns(UserWarning, match="least populated"):
        assert runpy.run_path(str(tmp_path / "train.py"))["scores"].min() > 0.5


def test_a_new_variable_avoids_only_the_names_that_it_would_hide(tmp_path):
    body = "    y_pred = model.predict(X_test)\n"
    body += "    return f1_score(y_test, y_pred), roc_auc_score(y_test, y_pred)\n"
    text = script(DATA, SPLIT, FIT, f"y_score = 0\ndef one():\n{body}def two():\n{body}")

    assert fixed(tmp_path, text, "IMB016").count("roc_auc_score(y_test, y_score_2)") == 2


def test_fixes_that_make_work_for_each_other_end_in_a_script_that_runs(tmp_path):
    text = script(
        DATA,
        """
        X, y = SMOTE().fit_resample(X, y)
        X_train, X_test, y_train, y_test = train_test_split(X, y)
        model.fit(X_train, y_train)
        guessed = model.predict(X_test)
        print(recall_score(guessed, y_test), roc_auc_score(guessed, y_test))
        """,
    )

    after = fixed(tmp_path, text, "IMB")

    assert findings(tmp_path, after) == []
    assert runpy.run_path(str(tmp_path / "train.py"))["y_test"].mean() < 0.2


def test_a_star_import_does_not_take_the_pipelines_place(tmp_path):
    body = "X, y = SMOTE().fit_resample(X, y)\nscores = cross_val_score(model, X, y)\n"
    text = script(DATA, "from sklearn.pipeline import *\n", body)

    assert "ImbPipeline([" in fixed(tmp_path, text, "IMB007")
    assert runpy.run_path(str(tmp_path / "train.py"))["scores"].min() > 0.5


def test_experiments_that_each_keep_to_their_own_split_are_all_fixed(tmp_path):
    experiment = SPLIT.replace("stratify=y, ", "") + FIT + SCORE

    assert fixed(tmp_path, script(DATA, experiment * 3), "IMB004").count("stratify=y") == 3


def test_two_variables_of_labels_do_not_share_one_of_scores(tmp_path):
    asked = "y_pred = model.predict(X_test)\ny_predicted = model.predict(X_train)\n"
    scored = "f1_score(y_{0}, y_{1}), roc_auc_score(y_{0}, y_{1})\n"
    body = asked + scored.format("test", "pred") + scored.format("train", "predicted")

    assert "y_score_2" in fixed(tmp_path, script(DATA, SPLIT, FIT, body), "IMB016")
    assert runpy.run_path(str(tmp_path / "train.py"))


def test_a_search_that_may_switch_off_probabilities_gives_its_margin(tmp_path):
    search = "model = GridSearchCV(SGDClassifier(loss='log_loss'), {'loss': ['hinge']})\n"
    auc = "auc = roc_auc_score(y_test, model.predict(X_test))\n"
    text = script("from sklearn.linear_model import SGDClassifier\n", DATA, search, SPLIT, FIT, auc)

    assert "model.decision_function(X_test)" in fixed(tmp_path, text, "IMB016")
    assert runpy.run_path(str(tmp_path / "train.py"))["auc"] > 0.5
