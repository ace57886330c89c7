"""Findings follow what a program does, not how it is spelled or laid out."""

import tempfile
from functools import cache
from pathlib import Path

import rewrites
from hypothesis import given, note, settings
from hypothesis import strategies as st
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
any_script = st.sampled_from(list(SCRIPTS))
RESTS_ON_A_NAME = {
    "imb004/silent_subsample_drops_the_rest.py",
    "imb005/one_helper_builds_both_samplers.py",
    "imb015/swapped_by_the_helper_between.py",
    "imb019/other_spellings.py",
    "imb019/unpacked_positives_first.py",
}
"""Only a name such as `_`, `val_loader`, `y_pred` or `tp` says what the author means there."""
renamable_script = st.sampled_from([name for name in SCRIPTS if name not in RESTS_ON_A_NAME])
RESTS_ON_AN_IMPORT = "imb004/silent_segmentation_named_where_it_splits.py"
aliasable_script = st.sampled_from([name for name in SCRIPTS if name != RESTS_ON_AN_IMPORT])
flat_script = st.sampled_from([name for name, text in SCRIPTS.items() if rewrites.is_flat(text)])
seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)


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


def rewritten(script, data, rewrite, **options):
    files = data.draw(rewrite(SCRIPTS[script], **options))
    note("\n".join(f"--- {name}\n{text}" for name, text in files.items()))
    return findings(files)


@seeded
@given(renamable_script, st.data())
def test_renaming_variables(script, data):
    assert rewritten(script, data, rewrites.renamed_variables) == original(script)


@seeded
@given(aliasable_script, st.data())
def test_aliasing_imports(script, data):
    assert rewritten(script, data, rewrites.aliased_imports) == original(script)


@seeded
@given(flat_script, st.data())
def test_moving_steps_into_a_helper(script, data):
    assert rewritten(script, data, rewrites.moved_steps, to_module=False) == original(script)


@seeded
@given(flat_script, st.data())
def test_moving_steps_into_another_module(script, data):
    assert rewritten(script, data, rewrites.moved_steps, to_module=True) == original(script)


@seeded
@given(any_script, st.data())
def test_turning_a_script_into_a_notebook(script, data):
    assert rewritten(script, data, rewrites.as_notebook) == original(script)
