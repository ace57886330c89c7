"""How well `BaseRateClassifier` is calibrated, by model and by the number of rare rows.

python benchmarks/calibration.py [SEEDS]

Each cell gives the runs that fail `assert_calibrated` on 20,000 new rows, and the calibration
error: the rare rows that the bands of probability expect too many or too few, over all rare rows.
"""

import sys

import numpy as np
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import runtime_checks as rc

MODELS = {
    "logistic": LogisticRegression(),
    "forest": RandomForestClassifier(30, random_state=0),
    "XGBoost": XGBClassifier(n_estimators=40, max_depth=4, n_jobs=1),
    "LightGBM": LGBMClassifier(n_estimators=60, n_jobs=1, verbose=-1),
    "CatBoost": CatBoostClassifier(
        iterations=40, depth=4, thread_count=1, verbose=0, allow_writing_files=False
    ),
}
ROWS_BY_POSITIVES = {20: 1000, 60: 3000, 200: 10_000, 2000: 13_333}


def measure(estimator, positives, seed):
    rows = ROWS_BY_POSITIVES[positives]
    X, y = make_classification(
        rows + 20_000,
        8,
        n_informative=5,
        weights=[1 - positives / rows],
        flip_y=0.002,
        class_sep=(0.9, 1.4)[seed % 2],
        random_state=10_000 + 100 * seed + positives,
    )
    X, X_new, y, y_new = train_test_split(X, y, train_size=rows, stratify=y, random_state=0)
    p = rc.BaseRateClassifier(estimator).fit(X, y).predict_proba(X_new)[:, 1]
    bands = np.digitize(p, (0.02, 0.1, 0.3, 0.5, 0.7, 0.9))
    error = np.abs(np.bincount(bands, p - y_new)).sum() / y_new.sum()
    try:
        rc.assert_calibrated(y_new, p)
    except rc.ImbalanceError:
        return True, error
    return False, error


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 6
    print("| rare rows |", " | ".join(MODELS), "|")
    for positives in ROWS_BY_POSITIVES:
        cells = []
        for estimator in MODELS.values():
            fails, errors = np.transpose([measure(estimator, positives, s) for s in range(seeds)])
            cells.append(f"{fails.sum():.0f}; {errors.mean():.0%}")
        print(f"| {positives:,} |", " | ".join(cells), "|", flush=True)
