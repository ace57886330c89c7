"""What each library's calls do, as one TOML table a library. See `docs/libraries.md`."""

from imblint.libraries.lookup import (
    attribute_row,
    function_rows,
    headers,
    imports_of,
    method_row,
    named,
    setting,
    table_of,
)
from imblint.libraries.tables import Row, load
from imblint.libraries.words import ACTIONS, Use, Words, vocabulary

__all__ = [
    "ACTIONS",
    "Row",
    "Use",
    "Words",
    "attribute_row",
    "function_rows",
    "headers",
    "imports_of",
    "load",
    "method_row",
    "named",
    "setting",
    "table_of",
    "vocabulary",
]
