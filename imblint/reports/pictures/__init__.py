"""The formats of `imblint show`: one module each, with `render(picture, terminal)`."""

from __future__ import annotations

from importlib import import_module

from imblint.core.picture import Picture
from imblint.reports.terminal import Terminal


def render(output_format: str, picture: Picture, terminal: Terminal | None = None) -> str:
    module = import_module(f"{__name__}.{output_format}")
    text: str = module.render(picture, terminal or Terminal())
    return text
