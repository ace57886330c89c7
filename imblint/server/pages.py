"""Documents that the server makes up, so that a link needs no network: `imblint:/rules/CODE.md`."""

from __future__ import annotations

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from lsprotocol import types as lsp

from imblint.reports import manual

SCHEME = "imblint"


def can_be_shown(client: lsp.ClientCapabilities) -> bool:
    pages = client.workspace and client.workspace.text_document_content
    return bool(pages and pages.dynamic_registration)


def rule_link(code: str) -> lsp.CodeDescription:
    return lsp.CodeDescription(f"{SCHEME}:/rules/{code}.md")


def rule_page(uri: str) -> str:
    page = manual.page(PurePosixPath(urlsplit(uri).path).stem)
    return f"# {page.code}: {page.name}\n\n{page.markdown}\n"
