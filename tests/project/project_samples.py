"""Small programs with one known finding each."""

from imblint.checking.check import Options, check

LOAD = """\
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import train_test_split
frame = pd.read_csv("rows.csv")
X, y = frame.drop(columns="label"), frame["label"]
"""
RESAMPLE = "X, y = SMOTE().fit_resample(X, y)"
SPLIT_AND_SCORE = """\
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
X_a, X_b, y_a, y_b = train_test_split(X, y, stratify=y)
model = LogisticRegression().fit(X_a, y_a)
print(f1_score(y_b, model.predict(X_b)))
"""
LEAK = f"{LOAD}{RESAMPLE}\n{SPLIT_AND_SCORE}"
"""IMB001 at line 6."""

ACCURACY_ONLY = LOAD + SPLIT_AND_SCORE.replace("f1_score", "accuracy_score")
"""IMB002, whose severity depends on `rows.csv`."""

HELPER = """\
from imblearn.over_sampling import SMOTE
def prepare(X, y):
    return SMOTE().fit_resample(X, y)
"""
USES_HELPER = f"from helper import prepare\n{LOAD}X, y = prepare(X, y)\n{SPLIT_AND_SCORE}"
"""IMB001 at line 3 of the helper."""

TRAIN = f"""\
{LOAD}import joblib
from sklearn.linear_model import LogisticRegression
model = LogisticRegression(class_weight="balanced").fit(X, y)
joblib.dump(model, "model.pkl")
"""
APP = """\
import joblib
import streamlit as st
model = joblib.load("model.pkl")
risk = model.predict_proba([[st.number_input("age")]])[0][1]
st.write(f"Your risk is {risk:.0%}")
"""
"""IMB006 together with `TRAIN`."""


def found(*paths, **options):
    """The code, path and line of each finding."""
    result = check(paths or ["."], Options(**options))
    assert result.failures == ()
    return [(finding.code, finding.path, finding.line) for finding in result.findings]
