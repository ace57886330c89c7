"""Many spellings of the same mistakes and near misses, from `fixtures/idioms*.md`."""

import re

import pytest
from marked_code import FIXTURES

import imblint

START = """\
import numpy as np, pandas as pd, torch, random, joblib
import torch.nn as nn, torch.nn.functional as F
from collections import Counter
from torch.utils.data import *
from sklearn.metrics import *
from sklearn import metrics
from sklearn.model_selection import *
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import *
from sklearn.utils import resample, shuffle, class_weight
from imblearn.over_sampling import SMOTE
from xgboost import XGBClassifier
import os
from sklearn.utils.class_weight import *
from torchvision.datasets import ImageFolder
from tqdm import tqdm
df = pd.read_csv("t.csv")
"""
STEPS = {
    "<keras>": "import keras, tensorflow as tf, tensorflow.keras.backend as K\n<split table>\n"
    'net = keras.Sequential([keras.layers.Dense(1, "sigmoid")])',
    "<keras on even rows>": 'net.compile("adam", own)\n'
    "net.fit(*SMOTE().fit_resample(X_train, y_train))",
    "<keras probabilities>": 'net.compile("adam", own)\nnet.fit(X_train, y_train)\n'
    "print(brier_score_loss(y_test, net.predict(X_test)))",
    "<weighted answer>": "<weighted training>\nimport streamlit as st\n"
    "x = torch.tensor(float(input())); z = net(x); p = z.softmax(1)[0]",
    "<weighted training>": (
        "<rows>\nloader = DataLoader(train)\n"
        "crit = nn.CrossEntropyLoss(weight=torch.tensor(1 / np.bincount(y)))\n<train>"
    ),
    "<rows>": 'train, val = ImageFolder("train"), ImageFolder("val"); y = train.targets\n<network>',
    "<own rows>": (
        "class Rows(Dataset):\n"
        "    def __init__(self, table):\n"
        "        self.table, self.labels = table, table.t.values\n"
        "    def __getitem__(self, i):\n"
        "        return self.table.x[i], self.labels[i]\n"
        "a, b = train_test_split(df, stratify=df.t)\n"
        "train, val = Rows(a), Rows(b); y = train.labels\n<network>"
    ),
    "<even>": "counts = np.bincount(y); sampler = WeightedRandomSampler((1 / counts)[y], len(y))",
    "<entropy>": 'ce = F.cross_entropy(z, t, reduction="none"); pt = torch.exp(-ce)',
    "<train>": "<training loop>",
    "<validate>": "for xb, yb in held:\n    print(f1_score(yb, net(xb).argmax(1)))",
    "<all steps>": "<split table>\n<fit>\n<report>",
    "<test scores>": "<split table>\n<fit>\np = m.predict_proba(X_test)[:, 1]",
    "<three parts>": "<split table>\nX_train, X_val, y_train, y_val = "
    "train_test_split(X_train, y_train, stratify=y_train)",
    "<split table>": "<X and y>\n<split>",
    "<X and y>": 'X = df.drop("t", axis=1); y = df["t"]',
    "<split>": "X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y)",
    "<fit>": "m = LogisticRegression().fit(X_train, y_train)",
    "<weighted fit>": 'm = LogisticRegression(class_weight="balanced").fit(X_train, y_train)',
    "<report>": "print(classification_report(y_test, m.predict(X_test)))",
    "<data set>": "ds = TensorDataset(torch.tensor(X_train.values), torch.tensor(y_train.values))",
    "<network>": "net = nn.Sequential(nn.Linear(3, 2))",
    "<training loop>": "for xb, yb in loader:\n    crit(net(xb), yb).backward()",
}
IDIOMS = [
    idiom
    for path in sorted(FIXTURES.glob("idioms*.md"))
    for idiom in re.findall(r"## (.*?)\n\n```\n(.*?)```", path.read_text(), re.DOTALL)
]


@pytest.mark.parametrize(("heading", "code"), IDIOMS, ids=[heading for heading, _ in IDIOMS])
def test_idiom(heading, code, tmp_path):
    for placeholder, step in STEPS.items():
        code = code.replace(placeholder, step)
    findings = imblint.check_source(START + code, filename=str(tmp_path / "train.py"))
    found = {finding.code for finding in findings if finding.severity != "note"}
    assert found == set(re.findall(r"IMB\d+", heading))
