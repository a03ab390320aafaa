"""A git tree as files on disk, written all at once or as they are needed."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Self

from git_bob.core.files import remove
from git_bob.git.command import git, joined, split
from git_bob.git.lfs import pointer_in
from git_bob.git.store import Store
from git_bob.workspace.large_files import in_lfs

_LINK = "120000"
_SUBMODULE = "160000"

# A command can set a file's time of modification back, but not the time at which its inode changed.
Stamp = tuple[int, int, int, int]


class Export:
    """The files of a tree or commit, without the hidden ones.

    Line endings, encodings and Git LFS follow `.gitattributes`. No filter runs, as the store defines none.
    A `lazy` one begins with only its links and git's own files, and the rest are `unwritten` until somebody asks.
    """

    def __init__(
        self, store: Store, source: str, scratch: Path, hides: Callable[[str], bool], lazy: bool = False
    ) -> None:
        self.store = store
        self.hides = hides
        self.folder = Path(tempfile.mkdtemp(dir=scratch, prefix="tree-"))
        self.root = self.folder / "files"
        self.index = self.folder / "index"
        self.tmp = self.folder / "tmp"
        self.root.mkdir()
        self.tmp.mkdir()
        # The files in Git LFS: those that got their content, and those that are only pointers.
        self._filled_in: dict[str, Stamp] = {}
        self.pointers: set[str] = set()
        # The paths that were handed out for a change, as opposed to those that commands have changed.
        self.changed_by_tools: set[str] = set()
        modes = self._list(source)
        if lazy:
            self.write(path for path, mode in modes.items() if mode in (_LINK, _SUBMODULE) or _is_for_git(path))
        else:
            self.write_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        remove(self.folder)

    def environment(self, index: Path | None = None) -> dict[str, str]:
        """The environment in which git sees these files."""
        return self.store.environment({"GIT_WORK_TREE": str(self.root), "GIT_INDEX_FILE": str(index or self.index)})

    def tracks(self, path: str) -> bool:
        """Whether the source has a file or a folder at a path."""
        return path in self._files or path in self._folders

    def write(self, paths: Iterable[str]) -> None:
        """Put those of some files on disk that are still unwritten."""
        due = sorted(self.unwritten.intersection(paths))
        if due:
            self._git("checkout-index", "--index", "--force", "-z", "--stdin", stdin=joined(due))
            self.unwritten.difference_update(due)
            self._fill_in(self.in_lfs.intersection(due))

    def write_all(self) -> None:
        """Put every file on disk."""
        self.write(self.unwritten)

    def write_below(self, folder: str) -> None:
        """Put the files of a folder on disk."""
        self.write(self._unwritten_below(folder))

    def reach(self, path: str) -> None:
        """Write what decides whether a path is a file, a folder, or neither."""
        ancestors = map(str, PurePosixPath(path).parents)
        self.write([path, *ancestors])
        if path in self._folders and not (self.root / path).is_dir():
            self.write(self._unwritten_below(path)[:1])

    def copy_index(self, target: Path) -> None:
        """Give a command's git the index. Without git-lfs, it would take each file's content for a change."""
        draft = target.with_suffix(".new")
        shutil.copy2(self.index, draft)
        if self.in_lfs:
            self._git("update-index", "--assume-unchanged", "-z", "--stdin", stdin=joined(self.in_lfs), index=draft)
        draft.replace(target)

    def _fill_in(self, paths: Iterable[str]) -> None:
        """Replace pointers into Git LFS by their content."""
        found = {path: pointer_in(self.root / path) for path in paths}
        pointers = {path: pointer for path, pointer in found.items() if pointer}
        self.store.large_files.fetch(pointers.values())
        for path, pointer in pointers.items():
            content = self.store.large_files.find(pointer)
            if content:
                shutil.copyfile(content, self.root / path)
                self._filled_in[path] = self._stamp(path)
            else:
                self.pointers.add(path)

    def _stamp(self, path: str) -> Stamp:
        return stamp_of(os.lstat(f"{self.root}/{path}"))

    def _unwritten_below(self, folder: str) -> list[str]:
        if folder not in self._folders:
            return []
        prefix = f"{folder}/"
        return [path for path in self.unwritten if path.startswith(prefix)]

    def _list(self, source: str) -> dict[str, str]:
        """Take the paths of a tree or commit, all unwritten. Gives each one's mode."""
        self.source = source
        self._git("read-tree", source)
        modes = {}
        # The commit of each, by its path. It is an empty folder here.
        self.submodules: dict[str, str] = {}
        for row in split(self._git("ls-files", "-z", "--stage")):
            entry, _, path = row.partition("\t")
            modes[path] = entry[:6]
            if modes[path] == _SUBMODULE:
                self.submodules[path] = entry.split()[1]
        self.paths = [path for path in modes if not self.hides(path)]
        self.unwritten = set(self.paths)
        self._files = frozenset(self.paths)
        self._folders = _folders_of(self.paths)
        self._has_attributes = any(path.endswith(".gitattributes") for path in modes)
        self.in_lfs = set(in_lfs(self.store, source, self.paths) if self._has_attributes else ())

        # So marked, a `.gitignore` that is hidden still holds: git reads it from the index.
        unseen = [path for path in modes.keys() - self._files if PurePosixPath(path).name == ".gitignore"]
        if unseen:
            self._git("update-index", "--skip-worktree", "-z", "--stdin", stdin=joined(unseen))
        return modes

    def _git(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        return git(*arguments, cwd=self.root, env=self.environment(index), stdin=stdin)


def stamp_of(status: os.stat_result) -> Stamp:
    """What changes with every change to a file."""
    return status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size


def _is_for_git(path: str) -> bool:
    return path.endswith((".gitignore", ".gitattributes"))


def _folders_of(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders
