"""Diffs in which a notebook or a document stands as its text."""

from dataclasses import replace

from git_bob.core.errors import ToolError
from git_bob.core.forge import Change
from git_bob.core.text import encodable
from git_bob.formats import files
from git_bob.formats.text import TextFile, decode
from git_bob.git.store import Store

MAX_DOCUMENTS = 50


def as_text(path: str, data: bytes) -> TextFile:
    """A file as a diff shows it."""
    try:
        text = files.readable(path, data) if data else None
    except ToolError as error:
        text = f"[This file of {len(data):,} bytes cannot be read: {error}]\n"
    return decode(data) if text is None else TextFile(encodable(text))


def readable_pair(store: Store, old: str, new: str) -> tuple[str, str]:
    """Two trees like the given ones, with the documents that differ between them replaced by their text."""
    return _with_texts(store, old, store.changes(new, old)), _with_texts(store, new, store.changes(old, new))


def _with_texts(store: Store, tree: str, changes: list[Change]) -> str:
    documents = [change for change in changes if files.is_document(change.path)][:MAX_DOCUMENTS]
    texts = []
    for change in documents:
        if change.mode.startswith("100"):
            text = as_text(change.path, store.blob(change.blob)).text
            texts.append(replace(change, blob=store.line("hash-object", "-w", "--stdin", stdin=text.encode())))
    return store.with_changes(tree, texts) if texts else tree


def readable_diff(store: Store, old: str, new: str) -> str:
    """The diff between two trees or commits, for people and models. It is not one that git could apply."""
    return store.patch(*readable_pair(store, old, new), "--find-renames").decode(errors="replace")
