"""The functions that `imblint` offers to Python programs."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from imblint.checking.check import Options, Result, check
from imblint.core.errors import InternalError
from imblint.core.findings import Finding


def check_source(
    text: str | bytes,
    filename: str | PathLike[str] = "<string>",
    *,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """Check `text` as if it were saved as `filename`, which need not exist.

    The name decides the config and the project around the text. With a name that ends in `.ipynb`,
    the text is a notebook's JSON. Raises `UsageError` or `InternalError`.
    """
    if not isinstance(text, str | bytes):
        raise TypeError(f"text must be str or bytes, not {type(text).__name__}; see check_paths")
    options = _options(select, ignore, cache=False, jobs=1)
    return _findings(check([filename], options, overlays={Path(filename): text}))


def check_paths(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    cache: bool = False,
    jobs: int | None = 1,
) -> list[Finding]:
    """Check files and folders as `imblint check` does. Raises `UsageError` or `InternalError`.

    `cache=True` keeps results in `.imblint_cache`, and `jobs=None` uses every core.
    """
    listed = [paths] if isinstance(paths, str | PathLike) else paths
    return _findings(check(listed, _options(select, ignore, cache=cache, jobs=jobs)))


def _options(
    select: Iterable[str] | None, ignore: Iterable[str], *, cache: bool, jobs: int | None
) -> Options:
    selected = None if select is None else _rules(select)
    return Options(select=selected, ignore=_rules(ignore), cache=cache, jobs=jobs)


def _rules(rules: Iterable[str]) -> list[str]:
    return rules.split(",") if isinstance(rules, str) else list(rules)


def _findings(result: Result) -> list[Finding]:
    if result.failures:
        raise InternalError("; ".join(result.failures))
    return list(result.findings)
