import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from imblint.balance import folders
from imblint.balance.folders import folder_counts
from imblint.facts.counts import Counts
from imblint.sources.locate import locate


@dataclass
class Project:
    root: Path
    consulted: list = field(default_factory=list)

    def depend_on(self, path):
        self.consulted.append(path)

    def find(self, written):
        return locate(written, self.root / "src" / "train.py", self)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.fixture
def project(tmp_path):
    touch(tmp_path, "outside.csv", "project/src/train.py", "project/data/rows.csv")
    return Project(tmp_path / "project")


@pytest.mark.parametrize(
    "written", ["data/rows.csv", "./data//rows.csv", "../data/rows.csv", r"..\data\rows.csv"]
)
def test_spellings_of_one_file(project, written):
    assert project.find(written) == project.root / "data/rows.csv"


def test_folders_and_absolute_paths(project):
    assert project.find("data/") == project.root / "data"
    assert project.find(str(project.root / "data")) == project.root / "data"


def test_the_nearest_file_wins_and_absent_ones_are_dependencies(project):
    near, far = project.root / "src/data/rows.csv", project.root / "data/rows.csv"
    assert project.find("data/rows.csv") == far
    assert project.consulted == [near, far]
    touch(project.root, "src/data/rows.csv")
    assert project.find("data/rows.csv") == near


@pytest.mark.parametrize(
    "written",
    ["", "a\0", "x" * 5000, "\ud800", "outside.csv", "../../outside.csv", "s3://data/rows.csv"],
    ids=lambda written: ascii(written[:20]),
)
def test_nothing_outside_the_project(project, written):
    assert project.find(written) is None
    assert all(path.is_relative_to(project.root) for path in project.consulted)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs links and named pipes")
def test_links_and_pipes(project):
    for name, target in {"out": "../outside.csv", "loop": "loop", "in": "data/rows.csv"}.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe")
    assert [project.find(name) for name in ("out", "loop", "pipe")] == [None] * 3
    assert project.find("in") == project.root / "in"


@pytest.fixture
def pets(tmp_path):
    touch(tmp_path, "dog/1.png", "cat/1.jpg", "cat/2.JPEG", "cat/indoor/3.png")
    return tmp_path


def test_only_images_in_class_folders_count(pets):
    touch(pets, "cover.png", "dog/notes.txt", "dog/._1.png", ".ipynb_checkpoints/1.png")
    assert folder_counts(pets) == Counts(("cat", "dog"), (3, 1))


def test_a_class_without_images_means_the_data_is_elsewhere(pets):
    touch(pets, "bird/.gitkeep")
    assert folder_counts(pets) is None


def test_a_linked_class_is_not_followed(pets):
    (pets / "bird").symlink_to(pets / "cat")
    assert folder_counts(pets) is None


@pytest.mark.parametrize("name", ["absent", "cat", "dog/1.png"])
def test_not_a_folder_of_classes(pets, name):
    assert folder_counts(pets / name) is None


def test_too_many_entries(pets, monkeypatch):
    monkeypatch.setattr(folders, "MAX_ENTRIES", 4)
    assert folder_counts(pets) is None
