"""The tables agree with the effects that they name and with the libraries that they describe."""

import functools
import importlib.util
import inspect
import os
import pkgutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

from imblint import libraries
from imblint.domain.binding import effect_of, places
from imblint.domain.values import Traits
from imblint.libraries.tables import SHARED, parse

os.environ.setdefault("KERAS_BACKEND", "torch")

TABLES = list(libraries.headers())
NEEDS_TENSORFLOW = "imblearn.keras"
ARGUMENTS_BY_POSITION = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL


def effect_rows(table):
    return [row for row in libraries.load(table).rows() if "do" in row.options]


def is_installed(dotted):
    library = "tensorflow" if dotted.startswith(NEEDS_TENSORFLOW) else dotted.partition(".")[0]
    return importlib.util.find_spec(library) is not None


@functools.cache
def resolve(dotted):
    if "Halving" in dotted:
        import sklearn.experimental.enable_halving_search_cv  # noqa: F401
    return pkgutil.resolve_name(dotted)


def mismatch(row, target, takes_receiver=False):
    """How the row's leading parameters and its defaults differ from the real ones."""
    try:
        real = dict(inspect.signature(target).parameters)
    except (ValueError, TypeError):
        return None  # written in C
    real.pop(next(iter(real), None) if takes_receiver else "self", None)
    effect = effect_of(row)
    for listed, parameter in zip(effect.parameters, real.values(), strict=False):
        if parameter.kind in ARGUMENTS_BY_POSITION:
            break
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name != listed:
            return f"{row.name} has `{parameter.name}` where the row has `{listed}`"
    for name, default in effect.defaults.items():
        if name in real and real[name].default not in (default.value, "deprecated"):
            return f"{row.name} has {name}={real[name].default!r}"
    return None


@pytest.mark.parametrize("table", TABLES)
def test_rows_give_their_effects_only_what_these_take(table):
    for row in effect_rows(table):
        effect = effect_of(row)
        parameters = inspect.signature(effect.function).parameters
        hints = typing.get_type_hints(effect.function)
        if "traits" in parameters:
            hints |= typing.get_type_hints(Traits)
        receiver = [None] if effect.receiver else []
        inspect.signature(effect.function).bind(None, *receiver, **effect.roles, **effect.settings)
        for name, value in effect.settings.items():
            assert name in hints, (row.name, name)
            members = (hints[name], *typing.get_args(hints[name]))
            literals = [
                typing.get_args(m) for m in members if typing.get_origin(m) is typing.Literal
            ]
            assert all(value in allowed for allowed in literals), (row.name, name)
        if effect.receiver and "on" not in row.options:
            assert row.section in libraries.load(table).methods | libraries.load(table).attributes
        if "on" in row.options:
            assert all(
                p in effect.parameters for p in places(row.options["on"]) if isinstance(p, str)
            )
        if gives := row.options.get("gives"):
            owner, _, name = gives.rpartition(".")
            typed = libraries.load(owner or table)
            assert name in typed.methods | typed.attributes, (row.name, gives)


@pytest.mark.parametrize("table", [t for t in TABLES if libraries.load(t).functions])
def test_functions_exist_with_these_parameters(table):
    rows = [row for rows in libraries.load(table).functions.values() for row in rows]
    rows = [row for row in rows if "unchecked" not in row.options and is_installed(row.section)]
    if not rows:
        pytest.skip("not installed")
    targets = {row: resolve(f"{row.section}.{row.name}") for row in rows}
    assert not [m for row in rows if "do" in row.options and (m := mismatch(row, targets[row]))]


@pytest.mark.parametrize(
    ("table", "kind"), [(table, kind) for table in TABLES for kind in libraries.load(table).classes]
)
def test_methods_and_attributes_exist_with_these_parameters(table, kind):
    found = libraries.load(table)
    if not all(map(is_installed, found.classes[kind])):
        pytest.skip("not installed")
    classes = [resolve(name) for name in found.classes[kind]]
    faults = []
    for group in (found.methods, found.attributes):
        for name, row in group.get(kind, {}).items():
            targets = [getattr(cls, name) for cls in classes if name in dir(cls)]
            if not targets and "unchecked" not in row.options:
                faults.append(f"no {name}")
            elif targets and "do" in row.options and "unchecked" not in row.options:
                mismatches = [mismatch(row, target, takes_receiver=True) for target in targets]
                faults += mismatches[:1] if all(mismatches) else []
    assert not faults


def test_each_import_belongs_to_one_table():
    names = [name for header in libraries.headers().values() for name in header.imports]
    assert len(names) == len(set(names))
    assert {t for t, header in libraries.headers().items() if not header.imports} == set(SHARED)


def test_a_duplicate_row_is_an_error():
    with pytest.raises(ValueError, match=r"`union` has two rows in \[Frame\]"):
        parse("made_up", '\n[methods.Frame]\n"union(other)" = {}\n"append union" = {}\n')


def test_a_misspelled_section_is_an_error():
    with pytest.raises(ValueError, match=r"unknown section \[method\]"):
        parse("made_up", '\n[method.Frame]\n"union" = {}\n')


def test_the_vocabulary_is_that_of_the_imported_libraries():
    assert "randomSplit" in libraries.vocabulary(["pyspark"], "split")
    assert "randomSplit" not in libraries.vocabulary(["sklearn"], "split")
    assert "randomSplit" not in libraries.vocabulary(["pyspark"], "score")
    assert "MadeUpClassifier" in libraries.vocabulary([], "fit")


def test_a_check_reads_only_the_tables_that_it_needs():
    script = (
        "import imblint, imblint.libraries.tables as tables\n"
        "read, parse = [], tables.parse\n"
        "tables.parse = lambda name, text: read.append(name) or parse(name, text)\n"
        "imblint.check_source('from sklearn.svm import SVC\\nSVC().fit(X, y)')\n"
        "print(*read)"
    )
    read = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "sklearn" in read
    assert not {"torch", "keras", "pyspark", "xgboost"} & set(read)


def test_the_manual_lists_every_effect():
    manual = (Path(__file__).parents[1] / "docs" / "libraries.md").read_text()
    used = {row.options["do"] for table in TABLES for row in effect_rows(table)}
    assert not {name for name in used if f"`{name}`" not in manual}


def test_every_sampler_of_imbalanced_learn_is_listed():
    from imblearn.utils.testing import all_estimators

    listed = {row.name for row in effect_rows("imblearn") if row.options["do"] == "resample.new"}
    assert {name for name, _ in all_estimators("sampler")} == listed


def test_scikit_learn_classifiers_are_told_from_regressors():
    from sklearn.utils import all_estimators

    def classifies(name):
        builds = str(libraries.setting(f"sklearn.{name}", "do")).startswith("estimator.")
        return builds and libraries.setting(f"sklearn.{name}", "classifies") is not False

    assert {n for n, _ in all_estimators("classifier") if not classifies(n)} == {"ClassifierChain"}
    assert not {name for name, _ in all_estimators("regressor") if classifies(name)}


def test_classifiers_have_the_score_methods_of_their_rows():
    from sklearn.utils import all_estimators

    for name, cls in all_estimators():
        scores = libraries.setting(f"sklearn.{name}", "scores")
        if scores is not None:
            assert all(hasattr(cls, method) for method in scores), name
            if "predict_proba" not in scores and not libraries.setting(f"sklearn.{name}", "switch"):
                assert not hasattr(cls, "predict_proba"), name
