"""Documents that the server makes up, so that they need no network and no file.

`imblint:/rules/IMB001.md` is a rule's page, and `imblint:/TITLE?URI` an open file's experiments.
"""

from __future__ import annotations

from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from lsprotocol import types as lsp

from imblint.checking.check import Result
from imblint.reports import manual, pictures
from imblint.reports.terminal import Terminal

SCHEME = "imblint"
_WIDTH = 88


def can_be_shown(client: lsp.ClientCapabilities) -> bool:
    pages = client.workspace and client.workspace.text_document_content
    return bool(pages and pages.dynamic_registration)


def rule_link(code: str) -> lsp.CodeDescription:
    return lsp.CodeDescription(f"{SCHEME}:/rules/{code}.md")


def subject_of(uri: str) -> str:
    """The URI of the file whose experiments a page shows; empty for a rule's page."""
    return unquote(urlsplit(uri).query)


def experiments(result: Result) -> str:
    return pictures.render("tree", result.picture(), Terminal(width=_WIDTH))


def rule_page(uri: str) -> str:
    page = manual.page(PurePosixPath(urlsplit(uri).path).stem)
    return f"# {page.code}: {page.name}\n\n{page.markdown}\n"
