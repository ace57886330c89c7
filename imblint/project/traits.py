"""Tell from its bytes alone what part a file can play in a finding.

The words come from the library tables. Every test errs towards yes: a wrong yes costs a parse, a
wrong no hides a finding.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

from imblint import libraries
from imblint.project.imports import may_import, top_name
from imblint.sources.exports import has_code_in_comments
from imblint.sources.lexing import parses, without_prose
from imblint.sources.limits import MAX_CODE_LENGTH, first_too_deep

Trait = Literal["ml", "acts", "saves", "loads", "fits", "restores", "configured"]
"""It shows ML; it names a call that some rule needs; it may write, or read, a model or a table;
it may train a model; it may load one; it may read a config file."""

_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))
_MODEL_FILES = (".pkl", ".joblib", ".pth", ".keras", "models:/", "runs:/", "register_model")
"""A script that names one may pass a model on, whatever it imports."""
_TRAINING_PART = re.compile(r"(?<![a-z])train(?:ing|set)?(?![a-z])", re.IGNORECASE)


def is_plain(code: bytes, own_words: Collection[str]) -> bool:
    """Whether nothing in it works on rows or models. Most files need no other test."""
    return not (
        may_import(code, _libraries_of_rows())
        or (b"shutil.copy" in code and b"random" in code)  # It may even the classes' folders.
        or b"import" not in code  # Its names come from elsewhere, as they do after `%run`.
        or any(word.encode() in code for word in ("%run", "predict", *_MODEL_FILES, *own_words))
    )


def traits_of(code: bytes, imports: list[str], own_words: Collection[str]) -> list[Trait]:
    imported = set(map(top_name, imports)) or {"pandas"}
    text = code.decode("latin-1")
    names = _names(code if has_code_in_comments(code) else without_prose(text).encode("latin-1"))

    def mentions(*uses: libraries.Use) -> bool:
        return libraries.vocabulary(imported, *uses).any_of(names)

    declared = not names.isdisjoint(own_words)
    imports_ml = not imported.isdisjoint(libraries.imports_of("ml"))
    # pandas or NumPy is enough to rebalance rows and then cut off a training part.
    shows_ml = declared or (
        not imports_ml
        and (
            not names.isdisjoint(_telling_names())
            or (mentions("draw") and any(map(_TRAINING_PART.search, names)))
        )
    )
    found: dict[Trait, bool] = {
        "ml": shows_ml or imports_ml,
        "acts": shows_ml or mentions(*libraries.ACTIONS) or (imports_ml and _is_broken(code)),
        "saves": mentions("save", "move", "wire"),
        "loads": mentions("load", "read", "move", "wire"),
        "fits": mentions("fit"),
        "restores": mentions("load", "move", "wire"),
        "configured": mentions("configure"),
    }
    return [trait for trait, holds in found.items() if holds]


@cache
def _libraries_of_rows() -> frozenset[bytes]:
    return frozenset(map(str.encode, libraries.imports_of("ml") | libraries.imports_of("data")))


@cache
def _telling_names() -> set[str]:
    """Calls that mean ML wherever they stand, such as `train_test_split` and `predict_proba`."""
    words = libraries.vocabulary(["sklearn"], "rebalance", "split", "predict", "score")
    return {name for name in words.names if "_" in name.strip("_") or name == "predict"}


def _names(code: bytes) -> set[str]:
    return set(code.translate(_SEPARATORS).decode("latin-1").split())


def _is_broken(code: bytes) -> bool:
    """ML code that cannot be parsed is reported even if no rule's word can be made out in it."""
    too_large = len(code) > MAX_CODE_LENGTH or first_too_deep(code.decode("latin-1"))
    return bool(too_large) or not parses(code)
