"""Giving each tree its submodules, at the commits that this tree names."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.forge import Change, Remote
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.git.command import ask_checkout
from git_bob.git.store import Store
from git_bob.workspace.export import Export

_GITLINK = "160000"


class Submodules:
    """The submodules that are checked out in `checkout`. Unless they are `usable`, no tree gets any."""

    def __init__(self, checkout: Path, scratch: Path, usable: bool) -> None:
        self.checkout = checkout
        self.scratch = scratch
        self.usable = usable
        self._folders: dict[tuple[str, str], Path | None] = {}
        self._lock = threading.Lock()

    def mounts_for(self, tree: Export) -> dict[Path, Path]:
        """The place and the files of each submodule of a tree, as far as they can be had."""
        mounts = {}
        for path, commit in tree.submodules.items():
            folder = self._folder(path, commit)
            if folder:
                mounts[Path(path)] = folder
        return mounts

    def missing_from(self, tree: Export) -> str:
        """A sentence about the submodules that a tree's commands find empty, or nothing."""
        missing = [code(path) for path, commit in tree.submodules.items() if not self._folder(path, commit)]
        if not missing:
            return ""
        return f"Checks ran without the submodule {some(missing, 5)}. {self._advice}"

    def obstacle(self, changes: Sequence[Change]) -> str:
        """Why a change that moves or adds a submodule cannot be checked, or nothing."""
        for change in changes:
            for mode, commit in ((change.old_mode, change.old_blob), (change.mode, change.blob)):
                if mode == _GITLINK and not self._folder(change.path, commit):
                    moved = f"The change moves the submodule {code(change.path)}"
                    return f"{moved}, whose commit {commit[:12]} could not be had. {self._advice}"
        return ""

    @property
    def _advice(self) -> str:
        if not self.usable:
            return "With a `.gitbobignore`, commands get no submodules."
        return "Check submodules out with `submodules: recursive` and `fetch-depth: 0`."

    def _folder(self, path: str, commit: str) -> Path | None:
        with self._lock:
            if (path, commit) not in self._folders:
                self._folders[path, commit] = self._find(path, commit)
            return self._folders[path, commit]

    def _find(self, path: str, commit: str) -> Path | None:
        folder = self.checkout / path
        if not (self.usable and (folder / ".git").is_file() and folder.resolve() == folder):
            return None
        present = ask_checkout(folder, "rev-parse", "HEAD") or ask_checkout(self.checkout, "rev-parse", f"HEAD:{path}")
        if present == commit:
            return folder
        # The address is the checkout's own: a change must not choose where the program connects to.
        remote = Remote(ask_checkout(folder, "config", "remote.origin.url"))
        store = Store(Path(tempfile.mkdtemp(dir=self.scratch, prefix="submodule-")) / "git", lambda: remote)
        try:
            store.create(folder)
            files = Export(store, store.pin(commit), self.scratch, lambda _: False)
        except BobError as error:
            log.warning("The submodule %s: %s", path, error)
            return None
        return None if files.submodules else files.root
