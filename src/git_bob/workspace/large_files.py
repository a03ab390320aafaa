"""What Git LFS means for the checks and the commit of a change."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from git_bob.core.forge import Change
from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.git.lfs import Pointer, parse_pointer
from git_bob.git.store import Store

MAX_LOOKS = 5

_ADVICE = "Check the repository out with `lfs: true`."


def in_lfs(store: Store, tree: str, paths: Sequence[str]) -> list[str]:
    """Those of some paths that a tree's `.gitattributes` send to Git LFS."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    # git would first read the whole tree.
    if len(folders) <= MAX_LOOKS and not any(store.entry(tree, str(folder / ".gitattributes")) for folder in folders):
        return []
    filters = store.attribute(tree, "filter", paths)
    return [path for path in paths if filters[path] == "lfs"]


def pointers(store: Store, tree: str, paths: Sequence[str]) -> dict[str, Pointer]:
    """The pointers at some paths of a tree."""
    found = {path: parse_pointer(store.entry(tree, path) or b"") for path in in_lfs(store, tree, paths)}
    return {path: pointer for path, pointer in found.items() if pointer}


def content_of(store: Store, blob: str) -> bytes:
    """A blob's bytes, or the content that it points to."""
    data = store.blob(blob)
    pointer = parse_pointer(data)
    file = store.large_files.find(pointer) if pointer else None
    return file.read_bytes() if file else data


def with_content(store: Store, base: str, tree: str) -> str:
    """A tree in which the pointers that are new since `base` have given way to their content."""
    changes = {change.path: change for change in store.changes(base, tree) if not change.deleted}
    filled = []
    for path in pointers(store, tree, list(changes)):
        blob = store.line("hash-object", "-w", "--stdin", stdin=content_of(store, changes[path].blob))
        filled.append(replace(changes[path], blob=blob))
    return store.with_changes(tree, filled) if filled else tree


def obstacle(store: Store, base: str, result: str, changes: Sequence[Change]) -> str:
    """Why a change to a file in Git LFS cannot be checked, or nothing. One side would get only the pointer."""
    paths = [change.path for change in changes if not (change.added or change.deleted)]
    for tree in (base, result):
        found = pointers(store, tree, paths)
        store.large_files.fetch(found.values())
        for path, pointer in found.items():
            if not store.large_files.find(pointer):
                return f"The change replaces {code(path)}, whose content in Git LFS could not be had. {_ADVICE}"
    return ""


def lack(paths: Sequence[str]) -> str:
    """A sentence about the files of which commands got only the pointer."""
    return f"Checks ran without the Git LFS content of {some(map(code, paths), 5)}. {_ADVICE}"


def why_not_uploaded(store: Store, tree: str, change: Change) -> str:
    """Why the new content of a file in Git LFS cannot be committed, or nothing."""
    data = store.blob(change.blob)
    # git-lfs leaves empty files and links as they are.
    if not data or change.mode == "120000":
        return ""
    pointer = parse_pointer(data)
    if not (pointer and store.large_files.find(pointer)):
        return "its content is missing"
    if b"url" in (store.entry(tree, ".lfsconfig") or b""):
        return "`.lfsconfig` names another server"
    return store.large_files.refusal(pointer)
