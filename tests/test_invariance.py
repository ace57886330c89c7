"""Findings follow what a program does, not how it is spelled or laid out."""

import tempfile
from functools import cache
from pathlib import Path
from random import Random

import pytest
import rewrites
from marked_code import FIXTURES, check_folder, place_of, source_lines

ORIGIN = "  # was line "


def with_origins(path):
    """The script with each line's number in a comment, which says where a finding came from."""
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    return "".join(f"{line}{ORIGIN}{number}\n" for number, line in lines if line)


SCRIPTS = {
    path.relative_to(FIXTURES).as_posix(): with_origins(path)
    for path in sorted(FIXTURES.glob("*/*.py"))
}
RESTS_ON_A_NAME = {
    "imb004/silent_subsample_drops_the_rest.py",
    "imb005/one_helper_builds_both_samplers.py",
    "imb015/swapped_by_the_helper_between.py",
    "imb019/other_spellings.py",
    "imb019/unpacked_positives_first.py",
}
"""Only a name such as `_`, `val_loader`, `y_pred` or `tp` says what the author means there."""
RESTS_ON_AN_IMPORT = {"imb004/silent_segmentation_named_where_it_splits.py"}


def sample(seed, share, but=()):
    """A script's own name decides if it is taken, so that a new one changes no other test."""
    return [name for name in SCRIPTS if name not in but and Random(seed + name).random() < share]


def flat(scripts):
    return [name for name in scripts if rewrites.is_flat(SCRIPTS[name])]


def findings(files):
    """Each finding's code, severity and line in the original script."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file_name, text in files.items():
            (folder / file_name).write_text(text, encoding="utf-8")
        lines = source_lines(folder)
        return sorted(
            (item.code, item.severity, lines[place_of(item)].partition(ORIGIN)[2])
            for item in check_folder(folder)
        )


@cache
def original(script):
    return findings({"train.py": SCRIPTS[script]})


def rewritten(script, rewrite, **options):
    files = rewrite(Random(script), SCRIPTS[script], **options)
    print("\n".join(f"--- {name}\n{text}" for name, text in files.items()))
    return findings(files)


@pytest.mark.parametrize("script", sample("names", 1 / 8, but=RESTS_ON_A_NAME))
def test_renaming_variables(script):
    assert rewritten(script, rewrites.renamed_variables) == original(script)


@pytest.mark.parametrize("script", sample("imports", 1 / 8, but=RESTS_ON_AN_IMPORT))
def test_aliasing_imports(script):
    assert rewritten(script, rewrites.aliased_imports) == original(script)


@pytest.mark.parametrize("script", flat(sample("helper", 1 / 4)))
def test_moving_steps_into_a_helper(script):
    assert rewritten(script, rewrites.moved_steps, to_module=False) == original(script)


@pytest.mark.parametrize("script", flat(sample("module", 1 / 4)))
def test_moving_steps_into_another_module(script):
    assert rewritten(script, rewrites.moved_steps, to_module=True) == original(script)


@pytest.mark.parametrize("script", sample("notebook", 1 / 8))
def test_turning_a_script_into_a_notebook(script):
    assert rewritten(script, rewrites.as_notebook) == original(script)
