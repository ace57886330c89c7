"""990 to 10: why accuracy misleads, and the remedies side by side.

python docs/walkthrough.py [PICTURE]
"""

import sys

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

import runtime_checks as rc

rng = np.random.default_rng(0)
costs = {"cost_fp": 1, "cost_fn": 30}


def gather(healthy, sick):
    y = np.repeat([0, 1], [healthy, sick])
    return rng.normal(size=(len(y), 2)) + y[:, None], y


X_train, y_train = gather(990, 10)
X_test, y_test = gather(990, 10)

plain = LogisticRegression().fit(X_train, y_train)
print(rc.imbalance_report(y_test, plain.predict(X_test), plain.predict_proba(X_test)))

comparison = rc.compare_remedies(LogisticRegression(), X_train, y_train, **costs)
print(f"\n{comparison.verdict[0]}")

# Ten positives cannot rank the remedies, so gather more.
X_train, y_train = gather(49_500, 500)
X_test, y_test = gather(49_500, 500)
comparison = rc.compare_remedies(LogisticRegression(), X_train, y_train, **costs)
print(f"\n{comparison}\n")
comparison.plot().savefig(sys.argv[1] if len(sys.argv) > 1 else "walkthrough.png", dpi=100)

winner = comparison.estimator().fit(X_train, y_train)
report = rc.imbalance_report(y_test, winner.predict(X_test), **costs)
print(f"the winner costs {report.cost.value:.2f} a row")

corrected = rc.BaseRateClassifier(LogisticRegression(), "weights").fit(X_train, y_train)
risk = corrected.predict_proba(X_test)[:, 1]
rc.assert_calibrated(y_test, risk)
report = rc.imbalance_report(y_test, risk >= rc.cost_threshold(**costs), **costs)
print(f"corrected weights cost {report.cost.value:.2f}, with a mean risk of {risk.mean():.3f}")

torch.manual_seed(0)
network = torch.nn.Linear(2, 1, dtype=torch.float64)
loss = rc.FocalLoss(gamma=2, alpha=0.97)
optimizer = torch.optim.Adam(network.parameters(), lr=0.1)
for _ in range(100):
    optimizer.zero_grad()
    loss(network(torch.tensor(X_train)), torch.tensor(y_train)).backward()
    optimizer.step()

X_valid, y_valid = gather(9_900, 100)
with torch.no_grad():
    threshold = rc.best_threshold(y_valid, network(torch.tensor(X_valid)).sigmoid(), **costs)
    score = network(torch.tensor(X_test)).sigmoid()
report = rc.imbalance_report(y_test, score >= threshold, **costs)
print(f"focal loss costs {report.cost.value:.2f}, with a mean score of {score.mean():.3f}")
