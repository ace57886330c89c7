"""Puts the hooks in place while anyone watches, and hands each call to its observer."""

from __future__ import annotations

import functools
import logging
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from ..problems import ImbalanceError, ImbalanceWarning, TrueScoreWarning
from .calls import PACKAGES, Call, is_users_call
from .patches import AfterImport, Function, Undo, patch_function, patch_method
from .targets import Observer, imported_targets

logger = logging.getLogger("runtime_checks")

_FIRST_STEPS = 16
_STEP_STRIDE = 13
"""Losses are observed at the start of an epoch and then at this stride: a prime, so that it does
not fall in step with a loop over several losses."""


class _Thread(threading.local):
    depth = 0
    """How many watched calls are under way."""
    is_observing = False


_thread = _Thread()
_lock = threading.RLock()
_undo: dict[tuple[Any, str], Undo | None] = {}

watchers: list[Any] = []
"""The open `watch()` blocks, outermost first. Observers are handed the last."""


def attach(watcher: object) -> None:
    with _lock:
        watchers.append(watcher)
        if len(watchers) == 1:
            sys.meta_path.insert(0, _finder)
        _patch_imported()


def detach(watcher: object) -> None:
    with _lock:
        watchers.remove(watcher)
        if watchers:
            return
        if _finder in sys.meta_path:
            sys.meta_path.remove(_finder)
        while _undo:
            if undo := _undo.popitem()[1]:
                undo()


def _patch_imported() -> None:
    with _lock:
        for owner, name, observer in imported_targets() if watchers else ():
            if (owner, name) not in _undo:
                in_place = isinstance(owner, ModuleType) or observer.is_bound_early
                patch: Any = patch_function if in_place else patch_method
                try:
                    _undo[owner, name] = patch(owner, name, functools.partial(_hook, observer))
                except (AttributeError, TypeError):
                    logger.debug("could not watch %s of %s", name, owner, exc_info=True)


_finder = AfterImport(PACKAGES, _patch_imported)


def _hook(observer: Observer, function: Function) -> Function:
    @functools.wraps(function)
    def hook(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if not watchers or _thread.is_observing:
            return function(*args, **kwargs)
        call = None
        if observer.internal or is_users_call(sys._getframe(1)):
            call = Call(function, args, kwargs, sys._getframe(1), _thread.depth)
        if call and observer.before:
            _observe(observer.module, observer.before, call)
        _thread.depth += 1
        try:
            result = function(*args, **kwargs)
        finally:
            _thread.depth -= 1
        if call and observer.after:
            call.result = result
            _observe(observer.module, observer.after, call)
        return result

    if not observer.is_step:
        return hook
    is_compiling = sys.modules["torch"].compiler.is_compiling
    counter = observer.after or observer.before

    @functools.wraps(function)
    def sampling_hook(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        # While torch compiles, tensors hold no values and a hook would split the graph.
        if is_compiling() or not watchers:
            return function(*args, **kwargs)
        steps = watchers[-1].steps
        step = steps[counter] = steps[counter] + 1
        is_skipped = observer.is_sampled and step > _FIRST_STEPS and step % _STEP_STRIDE
        return (function if is_skipped else hook)(*args, **kwargs)

    return sampling_hook


@functools.cache
def _load(module: str, name: str) -> Function:
    function: Function = getattr(import_module(f".{module}", __package__), name)
    return function


def _observe(module: str, name: str, call: Call) -> None:
    __tracebackhide__ = True
    guarded(lambda: _load(module, name)(watchers[-1], call))


def guarded(judgement: Callable[[], object]) -> None:
    """Run it unwatched, and let nothing out of it but a finding."""
    __tracebackhide__ = True
    _thread.is_observing = True
    try:
        judgement()
    except (ImbalanceError, ImbalanceWarning, TrueScoreWarning) as finding:
        raise finding.with_traceback(None) from None
    except Exception:
        # What cannot be read is not judged: watching must never stop the user's program.
        logger.debug("could not judge a call", exc_info=True)
    finally:
        _thread.is_observing = False
