"""Each function is a piece of user code. `# expect:` marks the line of each finding."""

import copy
import pickle

import lightning
import numpy as np
import pytest
import pytorch_lightning
import torch
import torchmetrics as tm
from imblearn.over_sampling import SMOTE
from runtime_expectations import cases_of, check_case
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics import functional as TF

import runtime_checks as rc

MADE_EARLIER = tm.Accuracy("binary")


def batches(y, size=25):
    """In the order of their classes, so that no batch shows the balance."""
    return [(torch.rand(len(part)), part) for part in torch.tensor(np.sort(y)).split(size)]


def case_accuracy_over_batches(d):
    for preds, target in batches(d.y):
        MADE_EARLIER(preds, target)  # expect: IMB002 class 0 gives 95.0%


def case_the_function_over_batches(d):
    for preds, target in batches(d.y):
        TF.accuracy(preds.round(), target, "multiclass", num_classes=2)  # expect: IMB002


def case_a_micro_average_is_accuracy(d):
    tm.F1Score("multiclass", num_classes=2).update(*[torch.tensor(d.y)] * 2)  # expect: IMB002


def case_a_macro_accuracy_sees_the_rare_class(d):
    preds, target = batches(d.y, 2000)[0]
    TF.classification.multiclass_accuracy(preds.round(), target, 2)
    tm.classification.MulticlassAccuracy(2)(preds.round(), target)


def case_even_classes_and_pixels(d):
    accuracy = tm.Accuracy("binary")
    for preds, target in batches(np.arange(500) % 2, 30):
        accuracy(preds, target)
    accuracy(torch.rand(8, 20, 20), torch.rand(8, 20, 20) < 0.02)


def case_only_the_common_class_is_scored(d):
    for batch in batches(1 - d.y):
        TF.f1_score(*batch, "binary")  # expect: IMB024


def case_a_collection(d):
    metrics = tm.MetricCollection([tm.Accuracy("binary"), tm.Recall("binary")])
    for batch in batches(d.y):
        metrics.update(*batch)


def case_a_metric_of_ones_own(d):
    class Hits(tm.Metric):
        def update(self, preds, target): ...
        def compute(self): ...

    for metric in (Hits(), tm.Accuracy("binary")):
        metric.update(*batches(d.y, 2000)[0])


def case_arguments(d):
    X_train, X_test, y_train, y_test = train_test_split(d.X, d.y, stratify=d.y)
    model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
    predicted, truth = torch.tensor(model.predict(X_test)), torch.tensor(y_test)
    tm.Recall("binary")(predicted, truth)
    tm.Recall("binary")(truth, predicted)  # expect: IMB015 the labels where it takes the pred
    TF.f1_score(truth, predicted, "binary")
    TF.auroc(predicted.float(), truth, "binary")  # expect: IMB016
    TF.auroc(torch.tensor(model.decision_function(X_test)), truth, "binary")


def case_a_networks_predictions_in_the_place_of_the_labels(d):
    X, X_test, y, y_test = map(torch.tensor, train_test_split(d.X[:, :2], d.y, stratify=d.y))
    torch.nn.functional.cross_entropy(X.requires_grad_(), y)
    TF.recall(X_test.argmax(1), y_test, "binary")
    TF.recall(y_test, y_test, "binary")
    TF.recall(y_test, X_test.argmax(1), "binary")  # expect: IMB015


def case_resampled_held_out_rows(d):
    _, X, _, y = train_test_split(d.X, d.y, stratify=d.y)
    X, y = SMOTE().fit_resample(X, y)  # expect: IMB005 is 0.50 here, and 0.05 at the true rate
    TF.precision(torch.full([len(y)], 3.0), torch.tensor(y), "binary")


def module(package, logged="accuracy"):
    class Module(package.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.accuracy = torch.nn.Linear(8, 2), tm.Accuracy("binary")

        def training_step(self, batch):
            return torch.nn.functional.cross_entropy(self.layer(batch[0]), batch[1])

        def validation_step(self, batch):
            self.accuracy(self.layer(batch[0]).argmax(1), batch[1])
            self.log(logged, 0.5)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    return Module(), package.Trainer(max_epochs=1, barebones=True, accelerator="cpu")


def loader(X, y, **options):
    return DataLoader(TensorDataset(torch.tensor(X).float(), torch.tensor(y)), 100, **options)


def case_lightning_validates_with_a_sampler(d):
    model, trainer = module(lightning)
    sampler = rc.balanced_sampler(d.y_test)  # expect: IMB005
    trainer.validate(model, loader(d.X_test, d.y_test, sampler=sampler))


@pytest.mark.parametrize("case", cases_of(globals()))
def test_findings(case, data):
    check_case(globals()[case], data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("package", [lightning, pytorch_lightning])
@pytest.mark.parametrize(("logged", "codes"), [("accuracy", ["IMB002"]), ("val_f1", [])])
def test_what_a_lightning_module_measures(data, package, logged, codes):
    model, trainer = module(package, logged)
    with rc.watch() as seen:
        trainer.fit(model, loader(data.X_train, data.y_train), loader(data.X_test, data.y_test))
    assert [finding.code for finding in seen.findings] == codes
    assert (seen.counts["fit"], seen.counts["score"]) == (1, 1)


def test_a_metric_made_under_watch_outlives_it():
    batch = torch.tensor([0.9, 0.9]), torch.tensor([1, 0])
    with rc.watch():
        metrics = [tm.MetricCollection([tm.Precision("binary")])]
        metrics += [copy.deepcopy(metrics[0]), pickle.loads(pickle.dumps(metrics[0]))]
    assert [m(preds=batch[0], target=batch[1])["BinaryPrecision"] for m in metrics] == [0.5] * 3
