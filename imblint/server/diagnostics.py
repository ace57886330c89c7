"""A finding in the protocol's terms."""

from __future__ import annotations

from lsprotocol import types as lsp

from imblint.checking.fix_selection import file_of
from imblint.core.findings import Finding, Step
from imblint.reports.quoting import Quoter
from imblint.server import pages
from imblint.server.documents import Documents

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}


def diagnostic(
    finding: Finding, documents: Documents, quoter: Quoter, *, with_link: bool
) -> lsp.Diagnostic:
    return lsp.Diagnostic(
        range=documents.range(finding.span, quoter.cell_lines(finding.span)),
        message=finding.message + (f"\nhelp: {finding.help}" if finding.help else ""),
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=pages.rule_link(finding.code) if with_link else None,
        source="imblint",
        related_information=[_related(step, documents, quoter) for step in finding.trace],
    )


def _related(step: Step, documents: Documents, quoter: Quoter) -> lsp.DiagnosticRelatedInformation:
    span, message = step.span, step.message
    where = documents.range(span, quoter.cell_lines(span))
    buffer = documents.buffer_at(span)
    if buffer is None and span.cell is not None:
        # Only an open notebook's cells have an address.
        where = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
        message = f"cell {span.cell}, line {span.line}: {message}"
    uri = buffer.uri if buffer else file_of(span).as_uri()
    return lsp.DiagnosticRelatedInformation(lsp.Location(uri, where), message)
