"""Passing over code that cannot matter changes no finding."""

import shutil

import pytest
from marked_code import FIXTURES, check_folder

import imblint
from imblint.flow import demand
from imblint.flow.machine import Flow

PROJECTS = [path for path in (FIXTURES / "projects").iterdir() if path.is_dir()]
SCRIPTS = [path for path in FIXTURES.glob("*/*.py") if b"def " in path.read_bytes()]


@pytest.mark.parametrize("fixture", sorted(PROJECTS + SCRIPTS), ids=lambda path: path.name)
def test_findings_are_the_same_without_skipping(fixture, tmp_path, monkeypatch):
    def findings(folder):
        if fixture.is_dir():
            shutil.copytree(fixture, folder)
        else:
            folder.mkdir()
            shutil.copy(fixture, folder)
        return [(f.code, f.severity, f.line, f.column) for f in check_folder(folder)]

    skipping = findings(tmp_path / "skipping")
    monkeypatch.setattr(Flow, "skips", False)
    assert findings(tmp_path / "whole") == skipping


THREE_TRAININGS = """\
import numpy as np, torch, torch.nn as nn
from torch.utils.data import DataLoader, WeightedRandomSampler
from torchvision.datasets import ImageFolder

class Net(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.head = nn.Linear(3, 2)
        self.criterion = nn.CrossEntropyLoss(weight=weights)

    def forward(self, x, labels):
        <long>
        return self.criterion(self.head(x), labels)

rows = ImageFolder("train")
weights = torch.tensor(1 / np.bincount(rows.targets))
plain = DataLoader(rows)
even = DataLoader(rows, sampler=WeightedRandomSampler(weights[rows.targets], len(rows)))

def train(loader, weights):
    net = Net(weights)
    for x, labels in loader:
        net(x, labels).backward()

train(plain, weights)
train(even, None)
train(even, weights)
"""


def test_a_forward_that_computes_the_loss_runs_for_each_network(tmp_path, monkeypatch):
    monkeypatch.setattr(demand, "STEPS_BEFORE_THRIFT", 0)
    code = THREE_TRAININGS.replace("<long>", "a = 1; " * (demand.STEPS_OF_REPEATS + 1))
    findings = imblint.check_source(code, filename=str(tmp_path / "train.py"))
    assert [finding.code for finding in findings] == ["IMB003"]
