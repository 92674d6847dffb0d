"""The user's price books in a workspace. Nothing is saved that would stop the workspace from opening."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from costcore.errors import CostcoreError
from costcore.ledger.workspace import Workspace
from costcore.pricing.books import Adjustment, parse_book, read_book
from costcore.pricing.prices import Prices
from costcore.yamlfiles import dump_yaml, parse_yaml

# What the dashboard's forms add goes in a book of its own, so that no comment in the user's files is lost.
QUICK_EDITS = "quick-edits"

TEMPLATE = """\
# Rates are dollars per million tokens. Remove the # from what you need.
version: 1

# adjustments:
#   - {provider: openai, times: 0.85, from: 2026-07-01}

# aliases:
#   balanced-answer-v2:
#     - {model: gpt-5.6-terra}
#     - {model: claude-sonnet-5-5, from: 2026-10-01}

# models:
#   in-house-reranker:
#     prices:
#       - {input: 0.2, output: 0.6}
"""


def book_path(workspace: Workspace, name: str) -> Path:
    """The name is a label: only letters, digits and dashes of it reach the disk."""
    existing = {path.stem: path for path in workspace.books()}
    stem = re.sub(r"\W+", "-", re.sub(r"\.ya?ml$", "", name)).strip("-")[:60] or "own-prices"
    return existing.get(name) or existing.get(stem) or workspace.books_folder / f"{stem}.yaml"


def save_book(workspace: Workspace, name: str, text: str | bytes, replace: bool = True) -> None:
    path = book_path(workspace, name)
    if path.exists() and not replace:
        raise CostcoreError(f"There is already a book called {path.stem}. Choose another name, or edit that one.")
    paths = sorted({*workspace.books(), path})
    Prices(parse_book(text, path.name) if each == path else read_book(each) for each in paths).check()
    workspace.write(path, text.encode() if isinstance(text, str) else text)


def delete_book(workspace: Workspace, name: str) -> None:
    path = book_path(workspace, name)
    Prices.from_files(other for other in workspace.books() if other != path)
    path.unlink(missing_ok=True)


def add_alias(workspace: Workspace, name: str, model: str) -> None:
    _edit(workspace, "aliases", {name: model})


def add_price(workspace: Workspace, name: str, rates: dict[str, float | None]) -> None:
    stated = {bucket: Decimal(str(rate)) for bucket, rate in rates.items() if rate is not None}
    if "input" not in stated:
        raise CostcoreError("Give at least the input rate.")
    _edit(workspace, "models", {name: {"prices": [stated]}})


def add_adjustment(workspace: Workspace, adjustment: Adjustment) -> None:
    _edit(workspace, "adjustments", [msgspec.to_builtins(adjustment, builtin_types=(Decimal,))])


def _edit(workspace: Workspace, section: str, added: Any) -> None:
    path = book_path(workspace, QUICK_EDITS)
    book = (parse_yaml(path.read_bytes(), path.name) if path.exists() else None) or {}
    before = book.get(section) or type(added)()
    book[section] = before + added if isinstance(added, list) else before | added
    version = book.get("version", 0)
    book["version"] = version + 1 if isinstance(version, int) else version
    save_book(workspace, QUICK_EDITS, dump_yaml(book))
