"""What every `plot()` needs from matplotlib."""

from __future__ import annotations

from typing import Any

from imblint.reports.terminal import printable


def subplots(rows: int, columns: int, **options: Any) -> Any:
    try:
        from matplotlib import pyplot
    except ModuleNotFoundError as error:
        message = "plot() needs matplotlib: run `pip install matplotlib`"
        raise ModuleNotFoundError(message, name=error.name) from None

    figure, axes = pyplot.subplots(rows, columns, layout="constrained", **options)
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)  # A notebook would show it twice: as a result, and as an open figure.
    return figure, axes


def literal(text: str) -> str:
    """matplotlib reads what stands between dollar signs as mathematics."""
    return printable(text).replace("$", r"\$")
