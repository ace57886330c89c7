"""Each function is a piece of user code. `# expect:` marks the line of each finding."""

from collections import Counter

import lightning
import numpy as np
import pytest
import torch
from imblearn.over_sampling import SMOTE
from runtime_expectations import cases_of, check_case
from sklearn.metrics import accuracy_score, brier_score_loss, recall_score
from sklearn.model_selection import train_test_split
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils.data import (
    DataLoader,
    Dataset,
    Subset,
    TensorDataset,
    WeightedRandomSampler,
    random_split,
)

import runtime_checks as rc

WEIGHTS = torch.tensor([1.0, 19.0])


def tensors(X, y):
    return TensorDataset(torch.tensor(X, dtype=torch.float32), torch.tensor(y))


def balanced(X, y):
    return DataLoader(tensors(X, y), 500, sampler=rc.balanced_sampler(y))


class Opaque(Dataset):
    def __init__(self, X, y):
        self.examples = tensors(X, y)

    def __len__(self):
        return len(self.examples)

    def __getitem__(self, row):
        return self.examples[row]


def case_sampler_and_weighted_loss(d):
    model, loss = nn.Linear(8, 2), nn.CrossEntropyLoss(WEIGHTS)
    for _ in range(2):
        for X, y in balanced(d.X, d.y):
            loss(model(X), y).backward()  # expect: IMB003 19.0 times as much


def case_each_kind_of_loss(d):
    for X, y in balanced(d.X, d.y):
        logits = nn.Linear(8, 2)(X)
        cross_entropy(logits, y, weight=WEIGHTS * 2)  # expect: IMB003
        nn.NLLLoss(WEIGHTS * 3)(logits, y)  # expect: IMB003
        nn.BCEWithLogitsLoss(pos_weight=WEIGHTS[1:])(logits[:, 0], y.float())  # expect: IMB003
        rc.weighted_loss(d.y)(logits, y)  # expect: IMB003
        rc.FocalLoss(alpha=[0.05, 0.95])(logits, y)  # expect: IMB003
        rc.FocalLoss()(logits, y)
        cross_entropy(logits, y)


def case_labels_out_of_sight(d):
    for X, y in DataLoader(Opaque(d.X, d.y), 500, sampler=rc.balanced_sampler(d.y)):
        cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)  # expect: IMB003


def case_smote_and_weighted_loss(d):
    resampled = tensors(*SMOTE().fit_resample(d.X, d.y))
    for X, y in DataLoader(resampled, 1000, shuffle=True):
        cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)  # expect: IMB003 by SMOTE


def case_smote_and_weighted_loss_in_one_batch(d):
    X, y = tensors(d.X, d.y).tensors
    cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)
    X, y = tensors(*SMOTE().fit_resample(d.X, d.y)).tensors
    cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)  # expect: IMB003 by SMOTE


def case_remedies_compared_side_by_side(d):
    sampled, plain = balanced(d.X, d.y), DataLoader(tensors(d.X, d.y), 500)
    for loader, weights in [(sampled, None), (plain, WEIGHTS)]:
        for X, y in loader:
            cross_entropy(nn.Linear(8, 2)(X), y, weights).backward()
        with torch.no_grad():
            for X, y in sampled:
                cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)


def case_two_halves_of_one_correction(d):
    sampler = WeightedRandomSampler(WEIGHTS.sqrt()[d.y], 2000)
    for X, y in DataLoader(tensors(d.X, d.y), 500, sampler=sampler):
        cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS.sqrt())


def case_loaders_and_losses_of_other_kinds(d):
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(range(4))

    list(DataLoader(Stream()))
    list(DataLoader([(0, torch.zeros(length)) for length in (1, 2, 3)]))
    masks = torch.rand(8, 4, 4).lt(0.1).long()
    for X, y in DataLoader(TensorDataset(torch.randn(8, 2, 4, 4), masks), 4):
        cross_entropy(X.requires_grad_(), y, WEIGHTS)


def case_lightning(d):
    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(8, 2)

        def training_step(self, batch):
            return cross_entropy(self.layer(batch[0]), batch[1], WEIGHTS)  # expect: IMB003

        def validation_step(self, batch):
            cross_entropy(self.layer(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    sampler = rc.balanced_sampler(d.y_test)  # expect: IMB005
    validation = DataLoader(tensors(d.X_test, d.y_test), 500, sampler=sampler)
    trainer = lightning.Trainer(max_epochs=1, barebones=True, accelerator="cpu")
    trainer.fit(Model(), balanced(d.X_train, d.y_train), validation)


def case_probabilities_as_logits(d):
    X, y = tensors(d.X, d.y).tensors
    logits, bce = nn.Linear(8, 2)(X), nn.BCEWithLogitsLoss()
    nn.CrossEntropyLoss()(logits.softmax(1), y)  # expect: IMB020 output of a softmax
    bce(logits.sigmoid()[:, :1].squeeze(1).double(), y.double())  # expect: IMB020 of a sigmoid
    rc.FocalLoss()(nn.Sigmoid()(logits[:, 0]), y)  # expect: IMB020
    cross_entropy(logits.log_softmax(1), y)
    cross_entropy(logits.softmax(1).log(), y)
    cross_entropy(logits * logits.sigmoid(), y)
    cross_entropy(10 * logits.sigmoid(), y)
    nn.BCELoss()(logits[:, 0].sigmoid(), y.float())
    with torch.no_grad():
        cross_entropy(logits.softmax(1), y)


def case_weight_for_pos_weight(d):
    X, y = tensors(d.X, d.y.astype("f")).tensors
    one, two, pair = nn.Linear(8, 1), nn.Linear(8, 2), torch.stack([1 - y, y], 1)
    nn.BCEWithLogitsLoss(WEIGHTS[1])(one(X)[:, 0], y).backward()  # expect: IMB021 number 19
    (nn.BCELoss(WEIGHTS[1:])(one(X)[:, 0].sigmoid(), y) / 4).backward()  # expect: IMB021
    nn.BCEWithLogitsLoss(WEIGHTS)(two(X), pair).backward()  # expect: IMB021 two columns
    nn.BCEWithLogitsLoss(WEIGHTS)(two(X), (X[:, :2] > 0).float()).backward()
    nn.BCEWithLogitsLoss(WEIGHTS[y.long()])(one(X)[:, 0], y).backward()
    nn.BCEWithLogitsLoss(WEIGHTS[1], pos_weight=WEIGHTS[1])(one(X)[:, 0], y).backward()
    (nn.BCEWithLogitsLoss(WEIGHTS[1])(one(X)[:, 0], y) + two(X).square().mean()).backward()


def case_weights_in_the_order_of_first_appearance(d):
    y = np.repeat([2, 0, 1], [100, 1500, 400])
    weights = 1 / torch.tensor(list(Counter(y).values()))
    cross_entropy(torch.ones(2000, 3).requires_grad_(), torch.tensor(y), weights)  # expect: IMB023
    sampler = WeightedRandomSampler(weights[y], 2000)  # expect: IMB023
    DataLoader(tensors(d.X, y), sampler=sampler)


def trained_with_one_output(d):
    (X, y), model = tensors(d.X, d.y).tensors, nn.Linear(8, 1)
    nn.BCEWithLogitsLoss()(model(X), y[:, None].float())
    return model


def case_argmax_of_one_output(d):
    model, predicted = trained_with_one_output(d), []
    for X, _ in DataLoader(tensors(d.X, d.y), 500):
        _, best = torch.max(model(X), 1)  # expect: IMB025 is 0 for all 2,000 rows
        predicted.extend(best.cpu().numpy())
    accuracy_score(d.y, np.array(predicted))


def case_a_threshold_that_flags_nothing(d):
    logits = trained_with_one_output(d)(tensors(d.X, d.y).tensors[0])
    if logits.shape[1] > 1:  # noqa: SIM108
        predicted = logits.argmax(dim=1)
    else:
        predicted = (logits[:, 0] > 99).long()
    recall_score(d.y, predicted)


def case_two_outputs_that_always_favour_the_first(d):
    logits = torch.tensor([[1.0, 0.0]]).repeat(2000, 1)
    cross_entropy(logits, torch.tensor(d.y))
    recall_score(d.y, logits.argmax(dim=1))


def case_random_split(d):
    random_split(tensors(d.X, d.y), [0.8, 0.2])  # expect: IMB004
    random_split(tensors(d.X, np.arange(2000) % 2), [0.8, 0.2])
    random_split(tensors(*SMOTE().fit_resample(d.X, d.y)), [0.8, 0.2])  # expect: IMB001


def case_sampler_on_the_validation_loader(d):
    sampler = rc.balanced_sampler(d.y_test)  # expect: IMB005 from 5.0% to 50.0%
    validation = DataLoader(tensors(d.X_test, d.y_test), 500, sampler=sampler)
    for _ in balanced(d.X_train, d.y_train):
        with torch.no_grad():
            list(validation)


def case_smote_on_the_validation_part(d):
    _, X, _, y = train_test_split(d.X, d.y, stratify=d.y)
    validation = DataLoader(tensors(*SMOTE().fit_resample(X, y)), 500)  # expect: IMB005
    with torch.inference_mode():
        list(validation)


def case_probabilities_of_a_weighted_network(d):
    (X, y), model = tensors(d.X, d.y).tensors, nn.Linear(8, 2)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(30):
        optimizer.zero_grad()
        cross_entropy(model(X), y, WEIGHTS).backward()
        optimizer.step()
    brier_score_loss(y, model(X).softmax(1)[:, 1].detach())  # expect: IMB006


def case_a_second_experiment_without_a_loader(d):
    X, y = tensors(d.X, d.y).tensors
    for weights in (WEIGHTS, WEIGHTS.flip(0)):
        for _ in range(50):
            cross_entropy(nn.Linear(8, 2)(X), y, weights)  # expect: IMB011


def case_inverted_weights(d):
    for X, y in DataLoader(tensors(d.X, d.y), 8):
        cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS.flip(0))  # expect: IMB011
    sampler = WeightedRandomSampler(np.bincount(d.y)[d.y], 2000)  # expect: IMB011
    DataLoader(tensors(d.X, d.y), sampler=sampler)


def case_a_broken_sampler_hides_the_double_correction(d):
    sampler = WeightedRandomSampler(WEIGHTS, 2000)  # expect: IMB012 only the first 2
    for X, y in DataLoader(tensors(d.X, d.y), 500, sampler=sampler):
        cross_entropy(nn.Linear(8, 2)(X), y, WEIGHTS)


def case_other_broken_samplers(d):
    data = tensors(d.X, d.y)
    WeightedRandomSampler(WEIGHTS[d.y], 2000, replacement=False)  # expect: IMB012 only a shuffle
    sampler = rc.balanced_sampler(d.y)  # expect: IMB012 2,000 weights for 100 rows
    DataLoader(Subset(data, range(100)), sampler=sampler)
    sampler = rc.balanced_sampler(d.y)  # expect: IMB012 another order
    DataLoader(Subset(data, torch.randperm(2000)), sampler=sampler)


def case_samplers_with_another_purpose(d):
    data = tensors(d.X, d.y)
    DataLoader(data, sampler=WeightedRandomSampler(torch.rand(2000), 2000, replacement=False))
    DataLoader(data, sampler=WeightedRandomSampler(1 + np.arange(2000) % 2, 2000))
    DataLoader(data, sampler=WeightedRandomSampler(WEIGHTS[d.y], 100, replacement=False))


@pytest.mark.parametrize("case", cases_of(globals()))
def test_findings(case, data):
    check_case(globals()[case], data)


@pytest.mark.filterwarnings("ignore")
def test_a_loss_can_still_be_compiled_and_scripted():
    logits, y = torch.randn(4, 2, requires_grad=True), torch.tensor([0, 1, 0, 0])
    for loss in (nn.CrossEntropyLoss(WEIGHTS), rc.FocalLoss()):
        expected = loss(logits, y)
        with rc.watch():
            assert torch.compile(loss, backend="eager", fullgraph=True)(logits, y) == expected
    with rc.watch():
        scripted = torch.jit.script(nn.CrossEntropyLoss(WEIGHTS))
    assert scripted(logits, y) == cross_entropy(logits, y, WEIGHTS)
