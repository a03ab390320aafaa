"""Telling a move from a deletion and an addition, so that no commit holds only the deletion."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from git_bob.core.caches import is_artifact
from git_bob.core.forge import Change
from git_bob.git.lfs import pointer_to
from git_bob.git.store import Store
from git_bob.workspace.large_files import in_lfs


def moved_artifacts(deleted: Iterable[str], untracked: Iterable[str]) -> list[str]:
    """New files that look like caches or dependencies, but were tracked at another place, as fixtures are."""
    gone = set(map(_from_artifact_on, deleted)) - {""}
    return [path for path in untracked if _from_artifact_on(path) in gone]


def _from_artifact_on(path: str) -> str:
    parts = path.split("/")
    return next(("/".join(parts[index:]) for index, part in enumerate(parts) if is_artifact(part)), "")


def lfs_pointers(store: Store, tree: str, deleted: Collection[Change]) -> set[str]:
    """The blobs of a tree's deleted files that point into Git LFS. At another path they need no upload."""
    large = in_lfs(store, tree, [change.path for change in deleted])
    return {change.old_blob for change in deleted if change.path in large}


def moved_to(store: Store, tree: str, deleted: Collection[Change], files: Collection[Path]) -> list[str]:
    """The paths, deleted from a tree, that had the name or the content of one of these files."""
    if not (deleted and files):
        return []
    names = {file.name for file in files}
    listing = b"".join(os.fsencode(file) + b"\n" for file in files if _can_be_hashed(file))
    contents = set(store.line("hash-object", "--no-filters", "--stdin-paths", stdin=listing).split())
    if lfs_pointers(store, tree, deleted):
        for file in filter(_can_be_hashed, files):
            contents.add(store.line("hash-object", "--stdin", stdin=bytes(pointer_to(file))))
    return [gone.path for gone in deleted if gone.old_blob in contents or PurePosixPath(gone.path).name in names]


def _can_be_hashed(file: Path) -> bool:
    # git takes one name a line.
    plain = not file.is_symlink() and file.is_file() and {"\n", "\r"}.isdisjoint(str(file))
    return plain and os.access(file, os.R_OK)
