"""Time what `%load_ext imblint` adds to each cell of a 200-cell session, in a real kernel.

python benchmarks/notebook_session.py [--clock cpu|wall]
"""

import argparse
import statistics
import tempfile
from itertools import pairwise

from jupyter_client.manager import start_new_kernel

CELLS = 200
SETUP = """\
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
"""
EXPERIMENT = """\
df = pd.read_csv("rows.csv")
print(df.shape)
---
df["fraud"].value_counts()
---
df["ratio{n}"] = df["a"] / (1 + df["b"].abs())
for column in ["a", "b"]:
    df[column] = df[column].clip(-3, 3)
---
X, y = df.drop(columns="fraud"), df["fraud"]
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state={n})
---
scaler = StandardScaler().fit(X_train)
X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
---
X_res, y_res = SMOTE(random_state={n}).fit_resample(X_train, y_train)
---
def evaluate{n}(model, name):
    predicted = model.predict(X_test)
    print(name, f1_score(y_test, predicted))
    return predicted
---
linear = LogisticRegression(C=1 + {n}).fit(X_res, y_res)
predicted = evaluate{n}(linear, "linear")
---
tree = DecisionTreeClassifier(max_depth=3, class_weight={weight!r}).fit(X_res, y_res)
predicted = evaluate{n}(tree, "tree")
---
print(classification_report(y_test, predicted))
"""
ROWS = """\
rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["a", "b"])
rows.assign(fraud=(rows["a"] > 1.6).astype(int)).to_csv("rows.csv", index=False)
"""
SETTINGS = {
    "without": "",
    "plain install": "import imblint.notebook.live as l; l.is_installed = bool\n%load_ext imblint",
    "with the runtime extra": "%load_ext imblint",
}


def cells():
    """Twenty experiments, of which every fifth corrects twice."""
    texts = (EXPERIMENT.format(n=n, weight=None if n % 5 else {1: 20}) for n in range(CELLS))
    return [cell for text in texts for cell in text.split("---\n")][:CELLS]


def milliseconds(loading, clock):
    """For each cell, from the kernel's clock before it and after it."""
    now = {"now": f"__import__('time').{'process_time' if clock == 'cpu' else 'perf_counter'}()"}
    with tempfile.TemporaryDirectory() as folder:
        manager, client = start_new_kernel(cwd=folder)

        def run(code, number):
            client.session.metadata = {"cellId": str(number)}
            reply = client.execute_interactive(code, user_expressions=now, output_hook=id)
            return float(reply["content"]["user_expressions"]["now"]["data"]["text/plain"])

        try:
            run(SETUP + ROWS, "setup")
            times = [run(loading, "load"), *map(run, cells(), range(CELLS))]
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
    return [1000 * (end - start) for start, end in pairwise(times)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clock", choices=("cpu", "wall"), default="wall")
    clock = parser.parse_args().clock
    times = {name: milliseconds(loading, clock) for name, loading in SETTINGS.items()}
    without = times.pop("without")
    for name, timed in times.items():
        added = [ours - theirs for ours, theirs in zip(timed, without, strict=True)]
        print(
            f"{name}: a cell takes {statistics.mean(added):.0f} ms more on average, "
            f"{statistics.mean(added[-20:]):.0f} ms in the last 20, {max(added):.0f} ms at most"
        )


if __name__ == "__main__":
    main()
