"""Findings that must come without a fix, because it would raise or change what other code sees."""

import pytest
from fixed_code import DATA, FIT, SCORE, SPLIT, findings, notebook, script
from marked_code import check_folder

PLAIN_SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
RESAMPLE = "X, y = SMOTE().fit_resample(X, y)\n"
TRAINED = SPLIT + FIT
AUC = "print(roc_auc_score(y_test, model.predict(X_test)))\n"
SEARCH = "grid = {'C': [1, 9]}\nsearch = GridSearchCV(model, grid)\nsearch.fit(X, y)\n"
FOCAL = """
import torch
import torch.nn.functional as F
def focal(logits, labels, alpha=None):
    ce = F.cross_entropy(logits, labels)
"""
SEEDED_SPLIT = PLAIN_SPLIT.replace("y)", "y, random_state=0)")
KFOLD = "import numpy as np\nfrom sklearn.model_selection import KFold\n"
RISK = "risk = model.predict_proba(X_test)[:, 1]\n"
FORMULA = "    loss = (1 - torch.exp(-ce)) ** 2 * ce\n"
CROSS_VALIDATED = "print(cross_val_score(model, X, y{}))\n"

NETWORK = "import torch\nnet = torch.nn.Linear(20, 1)\nwith_logits = torch.nn.BCEWithLogitsLoss\n"
MATRIX = """
from sklearn.metrics import confusion_matrix
tp, fp, fn, tn = confusion_matrix(y_test, model.predict(X_test)).ravel()
"""
THREE_CLASSES = """
import pandas as pd, torch
X, y = make_classification(n_samples=400, n_classes=3, weights=[0.1, 0.7])
"""
WEIGHTED_LOSS = """
criterion = torch.nn.CrossEntropyLoss(torch.tensor(1 / counts))
criterion(torch.nn.Linear(20, 3)(X), y).backward()
"""

REFUSED = {
    "IMB020": {
        "sigmoid_ends_the_network": (
            NETWORK,
            "with_logits()(torch.nn.Sequential(net, torch.nn.Sigmoid())(X), y).backward()\n",
        ),
        "line_also_serves_a_loss_on_probabilities": (
            NETWORK,
            "for loss in (with_logits(), torch.nn.BCELoss()):\n"
            "    loss(torch.sigmoid(net(X)), y).backward()\n",
        ),
    },
    "IMB021": {
        "number_would_lower_the_positives": (
            NETWORK,
            "torch.nn.BCEWithLogitsLoss(weight=torch.tensor([0.1]))(net(X), y).backward()\n",
        ),
        "loss_has_no_pos_weight": (
            NETWORK,
            "torch.nn.BCELoss(weight=torch.tensor([9.0]))(net(X).sigmoid(), y).backward()\n",
        ),
    },
    "IMB001": {
        "scored_part_comes_first": (
            RESAMPLE,
            "X_test, X_train, y_test, y_train = train_test_split(X, y, test_size=0.4)\n",
            FIT,
            SCORE,
        ),
        "many_neighbours": (RESAMPLE.replace("()", "(k_neighbors=50)"), TRAINED, SCORE),
        "many_neighbours_in_uncounted_rows": (
            "X, y = load()\nk = 50\n",
            RESAMPLE.replace("()", "(k_neighbors=k)"),
            TRAINED,
        ),
        "small_training_part": (RESAMPLE, TRAINED.replace("stratify=y", "test_size=0.9")),
        "ratio_that_a_part_may_already_have": (RESAMPLE.replace("()", "(0.18)"), TRAINED),
        "ratio_of_uncounted_rows": ("X, y = load()\n", RESAMPLE.replace("()", "(0.5)"), TRAINED),
        "unshuffled": (RESAMPLE, TRAINED.replace("stratify=y", "shuffle=False")),
        "size_in_rows": (RESAMPLE, TRAINED.replace("stratify=y", "train_size=500")),
        "size_may_be_in_rows": (RESAMPLE, TRAINED.replace("stratify=y", "train_size=setting()")),
        "row_count_is_written_down": (RESAMPLE, TRAINED, "X_test.reshape(170, 20, 1)\n"),
        "labels_are_a_column": ("y = y.reshape(-1, 1)\n", RESAMPLE, TRAINED),
        "copies_hide_a_class_of_one": (
            "from imblearn.over_sampling import RandomOverSampler\nX, y = load()\n",
            RESAMPLE.replace("SMOTE", "RandomOverSampler"),
            TRAINED,
        ),
        "resampling_and_split_are_repeated_for_the_same_model": (
            "A, b = SMOTE(random_state=0).fit_resample(X, y)\n",
            "X_train, _, y_train, _ = train_test_split(A, b, random_state=0)\n",
            FIT,
            "A, b = SMOTE(random_state=0).fit_resample(X, y)\n",
            "X_old, X_test, y_old, y_test = train_test_split(A, b, random_state=0)\n",
            SCORE,
        ),
        "rows_are_read_by_name": (RESAMPLE, TRAINED, "print(eval('X.shape'))\n"),
        "original_is_changed_by_a_function": (
            "def blank(rows):\n    rows[:, 0] = 0\n",
            "A, b = SMOTE().fit_resample(X, y)\nblank(X)\n",
            TRAINED.replace("X, y, stratify=y", "A, b"),
        ),
        "scaled_in_between": (RESAMPLE, "X = X / X.max()\n", TRAINED, SCORE),
        "rows_read_afterwards": (RESAMPLE, TRAINED, SCORE, "model.fit(X, y)\n"),
        "rows_asserted_on": (RESAMPLE, "assert y.mean() == 0.5\n", TRAINED, SCORE),
        "rows_read_by_a_function": (RESAMPLE, "def size():\n    return len(X)\n", TRAINED, SCORE),
        "only_in_one_branch": ("if input():\n    " + RESAMPLE, TRAINED, SCORE),
        "shares_its_line": (RESAMPLE.strip() + "; seed = 1\n", TRAINED, SCORE),
        "counts_of_the_whole": (
            "X, y = SMOTE(sampling_strategy={0: 340, 1: 340}).fit_resample(X, y)\n",
            TRAINED,
        ),
        "original_is_deleted": (
            "A, b = SMOTE().fit_resample(X, y)\ndel X\n",
            TRAINED.replace("X, y, stratify=y", "A, b"),
        ),
        "original_is_changed": (
            "A, b = SMOTE().fit_resample(X, y)\nX[:, 0] = 0\n",
            TRAINED.replace("X, y, stratify=y", "A, b"),
        ),
        "split_once_more": (
            RESAMPLE,
            SPLIT,
            "A, B, a, b = train_test_split(X_train, y_train)\nmodel.fit(A, a)\n",
        ),
    },
    "IMB004": {
        "second_array_is_split_by_the_same_seed": (
            SEEDED_SPLIT,
            "Z_train, Z_test = train_test_split(X * 2, random_state=0)\n",
            FIT,
            "LogisticRegression().fit(Z_train, y_train)\n",
        ),
        "ids_are_split_by_the_same_seed": (
            SEEDED_SPLIT,
            "_, ids = train_test_split(names(), random_state=0)\n",
            FIT,
            "flagged = model.predict(X_test)\nprint(dict(zip(ids, flagged)))\n",
        ),
        "ids_are_split_after_the_same_global_seed": (
            "import numpy as np\nfrom sklearn.model_selection import train_test_split as cut\n",
            f"np.random.seed(0)\n{PLAIN_SPLIT}np.random.seed(0)\n_, ids = cut(names())\n",
            FIT,
            "write(ids, model.predict(X_test))\n",
        ),
        "predictions_of_two_splits_are_blended": (
            SEEDED_SPLIT,
            FIT,
            RISK,
            SEEDED_SPLIT.replace("(X, y", "(X * 2, y"),
            FIT,
            "blend = risk + model.predict_proba(X_test)[:, 1]\n",
        ),
        "helper_splits_two_targets_alike": (
            "_, z = make_classification(n_samples=400, weights=[0.7])\n",
            "def cut(X, y):\n    return train_test_split(X, y, random_state=0)\n",
            "X_train, _, y_train, _ = cut(X, y)\n_, _, z_train, _ = cut(X, z)\n",
            FIT,
            "model.fit(X_train, z_train)\n",
        ),
        "folds_are_paired": (
            KFOLD,
            """
            for (a, b), (c, d) in zip(KFold().split(X, y), KFold().split(names())):
                model.fit(X[a], y[a])
            """,
        ),
        "predictions_are_joined_in_the_order_of_the_folds": (
            KFOLD,
            """
            guesses = []
            for a, b in KFold().split(X, y):
                guesses.extend(model.fit(X[a], y[a]).predict(X[b]))
            print(f1_score(y, guesses))
            """,
        ),
        "model_may_be_from_an_earlier_run": (
            "import os\nimport joblib\n",
            SEEDED_SPLIT,
            "if os.path.exists('m.pkl'):\n    model = joblib.load('m.pkl')\n",
            f"else:\n    {FIT}    joblib.dump(model, 'm.pkl')\n",
            SCORE,
        ),
        "training_is_skipped_if_an_earlier_run_saved_the_model": (
            "import os\nimport joblib\n",
            SEEDED_SPLIT,
            f"if not os.path.exists('m.pkl'):\n    {FIT}    joblib.dump(model, 'm.pkl')\n",
            "model = joblib.load('m.pkl')\n",
            SCORE,
        ),
        "frame_lacks_the_column": (
            "import pandas as pd\ndf = pd.DataFrame(X)\ndf['late'] = y\n",
            "known = df.drop(columns='late')\ntrain, test = train_test_split(known)\n",
            "model.fit(train, df['late'][train.index])\n",
        ),
        "two_uncounted_classes_may_have_one_member": ("X, y = load()\n", PLAIN_SPLIT, FIT, SCORE),
        "subsample_may_have_one_member": (
            "import pandas as pd\ndf = pd.DataFrame(X)\ndf['late'] = y\ndf = df.sample(12)\n",
            "X, y = df.drop(columns='late'), df['late']\n",
            PLAIN_SPLIT,
            FIT,
            SCORE,
        ),
        "shuffle_is_a_variable": (
            "def run(shuffle):\n    A, B, a, b = train_test_split(X, y, shuffle=shuffle)\n",
            "    model.fit(A, a)\nrun(True)\nrun(False)\n",
        ),
        "class_with_one_member": (
            "X, y = make_classification(n_samples=100, weights=[0.99])\n",
            PLAIN_SPLIT,
            FIT,
        ),
        "uncounted_classes_may_have_one_member": (
            "X, y = load()\n",
            PLAIN_SPLIT,
            FIT,
            "print(f1_score(y_test, model.predict(X_test), average='macro'))\n",
        ),
        "auc_of_a_column_for_each_class": (
            "import keras\nimport pandas as pd\ndf = pd.read_csv('birds.csv')\n",
            "X, y = df[['span']], keras.utils.to_categorical(df['kind'])\n",
            PLAIN_SPLIT,
            "model = keras.Sequential([keras.layers.Dense(3, activation='softmax')])\n",
            "model.compile(loss='categorical_crossentropy')\n",
            FIT,
            AUC,
        ),
        "folds_get_a_column_for_each_class": (
            "import keras\nfrom sklearn.model_selection import KFold\n",
            "y = keras.utils.to_categorical(y)\n",
            """
            for a, b in KFold().split(X, y):
                net = keras.Sequential([keras.layers.Dense(2, activation="softmax")])
                net.compile(loss="categorical_crossentropy")
                net.fit(X[a], y[a])
            """,
        ),
        "one_row_is_held_out": ("n = 1\n", PLAIN_SPLIT.replace("y)", "y, test_size=n)"), FIT),
        "tiny_share_is_held_out": (PLAIN_SPLIT.replace("y)", "y, test_size=0.002)"), FIT),
        "a_fold_for_each_row": (
            "from sklearn.model_selection import KFold\n",
            "cross_val_score(model, X, y, cv=KFold(len(X)))\n",
        ),
        "more_folds_than_a_class_has_rows": (
            "from sklearn.model_selection import KFold\n",
            "cross_val_score(model, X, y, cv=KFold(n_splits=400))\n",
        ),
        "uncounted_classes_in_random_draws": (
            "from sklearn.model_selection import ShuffleSplit\nX, y = load()\n",
            "cross_val_score(model, X, y, cv=ShuffleSplit())\n",
        ),
        "one_class_is_scored_against_the_rest": (
            "X, y = load()\n",
            PLAIN_SPLIT,
            FIT,
            "print(f1_score(y_test == 2, model.predict(X_test) == 2))\n",
        ),
        "helper_also_regresses": (
            """
            from sklearn.datasets import make_regression
            def run(model, X, y):
                A, B, a, b = train_test_split(X, y)
                model.fit(A, a)
            run(model, X, y)
            run(LinearRegression(), *make_regression())
            """,
        ),
        "binned_after_the_split": (
            "import pandas as pd\ndf = pd.read_csv('homes.csv')\n",
            "X, y = df[['area']], df['price']\n",
            PLAIN_SPLIT,
            "model.fit(X_train, y_train > 100)\n",
        ),
        "network_learns_masks": (
            "import keras\nfrom sklearn.metrics import confusion_matrix\nX, y = load()\n",
            PLAIN_SPLIT,
            "model = keras.Sequential([keras.layers.Conv2D(1, 3, activation='sigmoid')])\n",
            "model.compile(loss='binary_crossentropy')\n",
            FIT,
            "confusion_matrix(y_test.ravel(), model.predict(X_test).ravel() > 0.5)\n",
        ),
        "labels_come_first": ("a, b, A, B = train_test_split(y, X)\nmodel.fit(A, a)\n",),
        "labels_are_popped": (
            "import pandas as pd\ndf = pd.read_csv('loans.csv')\n",
            "A, B, a, b = train_test_split(df, df.pop('late'))\nmodel.fit(A, a)\n",
        ),
        "folds_get_no_labels": (
            "from sklearn.model_selection import KFold\n",
            "for a, b in KFold().split(X):\n    model.fit(X[a], y[a])\n",
        ),
        "splitter_goes_elsewhere": (
            "from sklearn.model_selection import KFold\nimport tuning\nfolds = KFold()\n",
            "cross_val_score(model, X, y, cv=folds)\ntuning.run(folds)\n",
        ),
        "twin_name_is_taken": (
            "from sklearn.model_selection import KFold\nStratifiedKFold = None\n",
            "cross_val_score(model, X, y, cv=KFold())\n",
        ),
    },
    "IMB005": {
        "result_is_updated_in_place": (
            TRAINED,
            "A, b = SMOTE().fit_resample(X_test, y_test)\nprint(f1_score(b, model.predict(A)))\n",
            "A -= 1\nprint(A)\n",
        ),
        "helper_also_serves_training": (
            SPLIT,
            "def even(X, y):\n    X, y = SMOTE().fit_resample(X, y)\n    return X, y\n",
            "model.fit(*even(X_train, y_train))\nX_test, y_test = even(X_test, y_test)\n",
            SCORE,
        ),
        "original_is_reassigned": (
            TRAINED,
            "A, b = SMOTE().fit_resample(X_test, y_test)\nX_test = None\n",
            "print(f1_score(b, model.predict(A)))\n",
        ),
    },
    "IMB007": {
        "scorer_reads_the_model": (
            RESAMPLE,
            "def size(fitted, X, y):\n    return abs(fitted.coef_).sum()\n",
            CROSS_VALIDATED.format(", scoring={'size': size, 'f1': 'f1'}"),
        ),
        "copies_hide_a_class_of_one": (
            "from imblearn.over_sampling import RandomOverSampler\nX, y = load()\n",
            RESAMPLE.replace("SMOTE", "RandomOverSampler"),
            CROSS_VALIDATED.format(""),
        ),
        "folds_in_order": (KFOLD, RESAMPLE, CROSS_VALIDATED.format(", cv=KFold(3)")),
        "many_neighbours": (RESAMPLE.replace("()", "(k_neighbors=50)"), CROSS_VALIDATED.format("")),
        "attribute_of_the_best": (RESAMPLE, SEARCH, "print(search.best_estimator_.coef_)\n"),
        "best_parameters_reused": (RESAMPLE, SEARCH, "LogisticRegression(**search.best_params_)\n"),
        "best_parameter_by_key": (RESAMPLE, SEARCH, "print(search.best_params_['C'])\n"),
        "marimo_would_lack_the_import": (
            "import marimo\napp = marimo.App()\n@app.cell\ndef _():\n"
            "    A, b = SMOTE().fit_resample(X, y)\n    cross_val_score(model, A, b)\n",
        ),
        "rows_would_only_be_printed": (
            "A, b = SMOTE().fit_resample(X, y)\nprint(A.shape, b.mean())\n",
            "cross_val_score(model, A, b)\n",
        ),
        "rows_would_only_be_tabulated": (
            "import pandas as pd\nA, b = SMOTE().fit_resample(X, y)\ntable = pd.DataFrame(A)\n",
            SEARCH.replace("X, y", "A, b"),
        ),
        "grid_is_shared": (RESAMPLE, SEARCH, "other = GridSearchCV(model, grid)\n"),
        "overwritten_rows_train_later": (
            RESAMPLE,
            "cross_val_score(model, X, y)\nmodel.fit(X, y)\n",
        ),
        "estimators_are_returned": (
            "from sklearn.model_selection import cross_validate\n",
            RESAMPLE,
            "cross_validate(model, X, y, return_estimator=True)\n",
        ),
    },
    "IMB011": {
        "ratio_has_another_use": (
            "from xgboost import XGBClassifier\nratio = (y == 1).sum() / (y == 0).sum()\n",
            "XGBClassifier(scale_pos_weight=ratio, base_score=ratio).fit(X, y)\n",
        ),
        "rows_are_rebalanced_too": (
            RESAMPLE,
            "from xgboost import XGBClassifier\n",
            "XGBClassifier(scale_pos_weight=(y == 1).sum() / (y == 0).sum()).fit(X, y)\n",
        ),
        "divisor_is_guarded": (
            "from xgboost import XGBClassifier\n",
            "XGBClassifier(scale_pos_weight=(y == 1).sum() / max((y == 0).sum(), 1)).fit(X, y)\n",
        ),
    },
    "IMB013": {
        "one_path_does_not_reduce": (
            FOCAL + FORMULA + "    if alpha:\n        return loss.mean()\n    return loss\n",
        ),
        "sum_would_replace_the_mean": (FOCAL + FORMULA + "    return loss.sum()\n",),
        "mean_is_by_class_weights": (
            FOCAL.replace("labels)", "labels, weight=alpha)") + FORMULA + "    return loss\n",
        ),
        "ignored_examples_would_count": (
            FOCAL.replace("labels)", "labels, ignore_index=9)")
            + FORMULA
            + "    return loss.mean()\n",
        ),
        "loss_is_read_as_a_number": (
            FOCAL + "    print(ce.item())\n    return (1 - torch.exp(-ce)) ** 2 * ce\n",
        ),
        "alpha_may_be_a_vector": (FOCAL + "    return alpha * (1 - torch.exp(-ce)) ** 2 * ce\n",),
    },
    "IMB015": {
        "name_makes_up_for_the_order": (
            TRAINED,
            "precision = recall_score(model.predict(X_test), y_test)\n",
        ),
        "helper_is_also_called_rightly": (
            TRAINED,
            "def show(a, b):\n    print(recall_score(a, b))\n",
            "show(y_test, model.predict(X_test))\nshow(model.predict(X_test), y_test)\n",
        ),
        "caller_is_at_fault": (
            TRAINED,
            "def show(y_true, y_pred):\n    print(recall_score(y_true, y_pred))\n",
            "show(model.predict(X_test), y_test)\n",
        ),
    },
    "IMB016": {
        "threshold_is_searched": (
            TRAINED,
            RISK,
            "for limit in (0.1, 0.5):\n    print(roc_auc_score(y_test, risk > limit))\n",
        ),
        "thresholds_are_compared": (
            TRAINED,
            RISK,
            "print(roc_auc_score(y_test, risk > 0.1) - roc_auc_score(y_test, risk > 0.5))\n",
        ),
        "threshold_comes_first": (
            TRAINED,
            RISK,
            "pred_limit = 0.5\nprint(roc_auc_score(1 - y_test, (pred_limit > risk).astype(int)))\n",
        ),
        "point_of_the_curve_is_read": (
            TRAINED,
            "fpr, tpr, _ = roc_curve(y_test, model.predict(X_test))\nprint(tpr[1])\n",
        ),
        "label_one_may_be_the_first_class": (
            "from sklearn.metrics import average_precision_score\ny = 2 - y\n",
            TRAINED,
            AUC.replace("roc_auc", "average_precision"),
        ),
        "saved_column_has_other_labels_than_its_source": (
            "import numpy as np\nimport pandas as pd\n",
            "from sklearn.metrics import average_precision_score\n",
            "df = pd.DataFrame(X)\ndf['late'] = np.where(y == 1, 1, 2)\ndf.to_csv('loans.csv')\n",
            "df = pd.read_csv('loans.csv')\nX, y = df.drop(columns='late'), df['late']\n",
            TRAINED,
            AUC.replace("roc_auc", "average_precision"),
        ),
        "labels_are_one_and_two": (
            "import numpy as np\nfrom sklearn.metrics import average_precision_score\n",
            "y = np.where(y == 1, 1, 2)\n",
            TRAINED,
            AUC.replace("roc_auc", "average_precision"),
        ),
        "training_part_may_lack_the_rare_class": (
            SPLIT.replace("stratify=y", "train_size=0.02"),
            FIT,
            AUC,
        ),
        "wrapper_only_predicts": (
            TRAINED,
            "class Service:\n    def predict(self, rows):\n        return model.predict(rows)\n",
            AUC.replace("model", "Service()"),
        ),
        "three_classes": (
            "X, y = make_classification(n_classes=3, weights=[0.8, 0.1, 0.1], n_informative=4)\n",
            TRAINED,
            AUC,
        ),
        "one_class_against_the_rest": (
            "X, y = load()\n",
            TRAINED,
            "roc_curve(y_test, model.predict(X_test), pos_label=2)\n",
        ),
        "may_be_several_tags_a_row": (
            "from sklearn.ensemble import RandomForestClassifier\nX, y = load()\n",
            "model = RandomForestClassifier()\n",
            TRAINED,
            AUC,
        ),
        "class_of_an_unknown_library": (
            "from forests import DeepClassifier\nmodel = DeepClassifier()\n",
            TRAINED,
            AUC,
        ),
        "calibrated_beside_a_bare_margin": (
            "from sklearn.calibration import CalibratedClassifierCV\n",
            "from sklearn.svm import LinearSVC\n",
            SPLIT,
            f"for model in [LinearSVC(), CalibratedClassifierCV(LinearSVC())]:\n    {FIT}    {AUC}",
        ),
        "hard_voting": (
            "from sklearn.ensemble import VotingClassifier\n",
            "model = VotingClassifier([('a', model)])\n",
            TRAINED,
            AUC,
        ),
        "models_share_no_method": (
            "from sklearn.svm import SVC\nfrom sklearn.naive_bayes import GaussianNB\n",
            SPLIT,
            f"for model in [SVC(), GaussianNB()]:\n    {FIT}    {AUC}",
        ),
        "helper_also_gets_a_regressor": (
            SPLIT,
            f"def run(model):\n    {FIT}    {AUC}run(model)\nrun(LinearRegression())\n",
        ),
    },
    "IMB019": {
        "class 0 may be the positive one": (
            "X, y = load()\n",
            TRAINED,
            MATRIX,
            "print(tp / (tp + fn))\n",
        ),
        "a formula makes up for the names": (TRAINED, MATRIX, "recall = tn / (tn + fn)\n"),
    },
    "IMB023": {
        "the first count is read as the largest": (
            THREE_CLASSES,
            "counts = pd.Series(y).value_counts().values\nprint(counts[0])\n",
            WEIGHTED_LOSS,
        ),
        "the names are listed by frequency too": (
            THREE_CLASSES,
            "counts = pd.Series(y).value_counts().values\n",
            "print(pd.Series(y).value_counts().index, counts)\n",
            WEIGHTED_LOSS,
        ),
    },
    "IMB024": {
        "other code reads the column": (
            TRAINED,
            "safe = model.predict_proba(X_test)[:, 0]\n",
            "print(roc_auc_score(y_test, safe), safe.mean())\n",
        ),
        "the row maximum": (
            TRAINED,
            "print(roc_auc_score(y_test, model.predict_proba(X_test).max(axis=1)))\n",
        ),
    },
}


@pytest.mark.parametrize(
    ("code", "name"), [(code, name) for code, cases in REFUSED.items() for name in cases]
)
def test_the_finding_has_no_fix(code, name, tmp_path):
    found = findings(tmp_path, script(DATA, *REFUSED[code][name]), code)

    assert found
    assert [finding.fix for finding in found if finding.fix] == []


def test_an_imported_helper_may_have_other_callers(tmp_path):
    (tmp_path / "helpers.py").write_text(
        "from sklearn.model_selection import train_test_split\n"
        "def split(X, y):\n    return train_test_split(X, y)\n"
    )
    text = script(DATA, "from helpers import split\nA, B, a, b = split(X, y)\nmodel.fit(A, a)\n")
    (tmp_path / "train.py").write_text(text)

    (finding,) = [found for found in check_folder(tmp_path) if found.code == "IMB004"]

    assert finding.fix is None


@pytest.mark.parametrize("magic", ["%%timeit\nmodel.fit(A, b)", "%who_ls A", "!echo {A.shape}"])
def test_a_variable_that_a_magic_reads_stays(magic, tmp_path):
    resampling = "A, b = SMOTE().fit_resample(X, y)\n" + TRAINED.replace("X, y, stratify=y", "A, b")

    (finding,) = findings(tmp_path, notebook(DATA, resampling, magic), "IMB001", "train.ipynb")

    assert finding.fix is None


def test_a_helper_that_is_defined_twice_does_not_end_the_check(tmp_path):
    helper = "def cut(X, y):\n    return train_test_split(X, y, random_state=0)\n"
    use = "X_train, X_test, y_train, y_test = cut(X, y)\n" + FIT

    assert len(findings(tmp_path, script(DATA, helper, use, helper, use), "IMB004")) == 2
