"""The quick fixes of a finding: its own fix, and a comment that suppresses it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lsprotocol import types as lsp

from imblint.core.findings import Edit, Finding, Fix
from imblint.core.problems import RUN_PROBLEMS
from imblint.fixes.positions import LINE_END
from imblint.server.documents import Documents

_OPEN_SUPPRESSION = re.compile(r"#\s*imblint:\s*ignore\[[^\]]+(?=\])")


def quick_fixes(
    finding: Finding, diagnostic: lsp.Diagnostic, documents: Documents
) -> Iterator[lsp.CodeAction]:
    """None is marked as preferred, which would let an editor apply it without showing it."""
    for fix in (finding.fix, _suppression(finding, documents)):
        if fix and (edit := _workspace_edit(fix, documents)):
            yield lsp.CodeAction(
                title=f"{finding.code}: {fix.message}",
                kind=lsp.CodeActionKind.QuickFix,
                diagnostics=[diagnostic],
                edit=edit,
            )


def _suppression(finding: Finding, documents: Documents) -> Fix | None:
    """At the end of the statement's last line, where a comment cannot land inside a string."""
    span = finding.statement or finding.span
    buffer = documents.buffer_at(span)
    if buffer is None or finding.code in RUN_PROBLEMS:
        return None
    line = buffer.lines()[span.end_line - 1]
    if line.endswith("\\"):
        return None
    if existing := _OPEN_SUPPRESSION.search(line, span.end_column - 1):
        column, text = existing.end() + 1, f", {finding.code}"
    else:
        column, text = len(line) + 1, f"  # imblint: ignore[{finding.code}]"
    at = replace(span, line=span.end_line, column=column, end_column=column)
    return Fix("suppress on this line", (Edit(at, text),))


def _workspace_edit(fix: Fix, documents: Documents) -> lsp.WorkspaceEdit | None:
    """None if the fix reaches into a file that is not open."""
    changes = defaultdict(list)
    for edit in fix.edits:
        buffer = documents.buffer_at(edit.span)
        if buffer is None:
            return None
        line_end = LINE_END.search(buffer.text)
        text = edit.text.replace("\n", line_end[0]) if line_end else edit.text
        changes[buffer.uri].append(lsp.TextEdit(documents.range(edit.span, buffer.lines()), text))
    return lsp.WorkspaceEdit(changes=dict(changes))
