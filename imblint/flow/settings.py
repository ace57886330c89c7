"""A config's values: constants where they are used, and flags where a branch tests them."""

from __future__ import annotations

from imblint.flow.conditions import TRUTHY, Assumption, Condition
from imblint.flow.values import Class, Const, Section, Setting, Unknown, Value, flag, member
from imblint.sources.configs import Node


def setting(value: object, origin: Node | None = None) -> Setting:
    switch = flag(Const(value))
    switch.origin = origin
    return Setting(value, switch)


def derived(source: Value, value: object) -> Const:
    """`cfg.sampler.lower()` is as much a setting as `cfg.sampler` is."""
    if not isinstance(source, Setting):
        return Const(value)
    return Setting(value, derived_flag(source.flag, value))


def derived_flag(source: Unknown, default: object) -> Unknown:
    if isinstance(source.default, Const) and source.default.value == default:
        return source
    result = source.child(("derived", default))
    assert isinstance(result, Unknown)
    result.default = result.default or Const(default)
    return result


def text_test(source: Unknown, method: str, word: object) -> Value:
    """`mode.startswith("focal")` is a flag too, and the same one wherever it is written."""
    result = source.child((method, word))
    usual = source.default.value if isinstance(source.default, Const) else None
    if isinstance(result, Unknown) and isinstance(usual, str) and isinstance(word, str):
        result.default = Const(getattr(usual, method)(word))
    return result


def as_flag(value: Value) -> Value:
    return value.flag if isinstance(value, Setting) else value


def as_configured(value: Value | None) -> Condition:
    """That a setting is switched on, for a remedy that its value makes."""
    if not isinstance(value, Setting) or not value.value:
        return ()
    return (Assumption(value.flag, TRUTHY, True, True, True),)


def absent(section: Section, key: object, default: Value | None = None) -> Value:
    """A key that this config leaves out, and another may set: `cfg.get("smote", False)`."""
    found = section.rest.child(key)
    if not isinstance(found, Unknown) or default is None:
        return found
    if not isinstance(default, Const):
        return default
    if not isinstance(found.default, Const) or found.default.value != default.value:
        found = member(section.rest, key) if found.default else found
        found.default = Const(default.value)
    return Setting(default.value, found)


def origin_of(assumption: Assumption) -> Node | None:
    """The place in a config file of the setting that it tests."""
    subject = assumption.subject
    while isinstance(subject, Unknown):
        if subject.origin:
            return subject.origin
        subject = subject.parent
    return None


def is_config(value: Value) -> bool:
    return isinstance(value, Setting | Section)


def only_wraps(cls: Class) -> bool:
    """`class AttrDict(dict)`, which gives a config's keys as attributes and does no more."""
    if not all(name.startswith("_") or "dict" in name for name in cls.attributes):
        return False
    return "__getattr__" in cls.attributes or "builtins.dict" in cls.library_bases()
