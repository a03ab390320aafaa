"""Using one export for many checks: only what differs, or what a command has touched, is written again."""

import os
import stat
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from git_bob.core.files import remove
from git_bob.git.store import Store
from git_bob.workspace.build_caches import cargo_caches, cargo_can_follow
from git_bob.workspace.export import Export, stamp_of


class Reusable(Export):
    """An export that can become that of another tree, with no trace of the commands that ran in it."""

    def __init__(self, store: Store, source: str, scratch: Path, hides: Callable[[str], bool]) -> None:
        super().__init__(store, source, scratch, hides)
        self.is_used = False
        self._folder_mode = self.root.stat().st_mode
        self._stamps = {path: self._stamp(path) for path in self.paths}

    def reset_to(self, source: str) -> None:
        """Hold the files of a tree as a new export would, but for cargo's cache."""
        self.root.chmod(stat.S_IMODE(self._folder_mode))
        for leftover in set(self.folder.iterdir()) - {self.root, self.index}:
            remove(leftover)
        self.tmp.mkdir()

        changes = self.store.changes(self.source, source)
        caches = self._set_caches_aside() if all(map(cargo_can_follow, changes)) else {}
        if changes:
            changed = [change.path for change in changes]
            # cargo trusts a file that is older than its cache, and a build script may not name all that it reads.
            if caches or any(path.endswith(".gitattributes") for path in changed):
                self._stamps.clear()
            for path in changed:
                self._stamps.pop(path, None)
            self._list(source)
        self.source = source

        due = self._files.difference(self._clean(""))
        self.unwritten = set(due)
        self.write_all()
        self._stamps |= {path: self._stamp(path) for path in due}
        for place, aside in caches.items():
            place.parent.mkdir()
            aside.rename(place)

    def _set_caches_aside(self) -> dict[Path, Path]:
        caches = {}
        for place in cargo_caches(self):
            if os.path.isdir(place) and os.path.realpath(place) == str(place) and os.access(place.parent, os.W_OK):  # noqa: PTH112
                caches[place] = place.rename(Path(tempfile.mkdtemp(dir=self.folder), "cache"))
        return caches

    def _clean(self, prefix: str) -> Iterator[str]:
        """Delete all in a folder that is not as it was written. Gives the files that are."""
        for entry in list(os.scandir(f"{self.root}/{prefix}")):
            path = prefix + entry.name
            status = entry.stat(follow_symlinks=False)
            if path in self._folders and status.st_mode == self._folder_mode:
                yield from self._clean(f"{path}/")
            elif self._stamps.get(path) == stamp_of(status) and not stat.S_ISDIR(status.st_mode):
                yield path
            else:
                remove(Path(entry.path))


class Pool:
    """Exports for commands that run one after another, or side by side."""

    def __init__(self, store: Store, scratch: Path, hides: Callable[[str], bool]) -> None:
        self.store = store
        self.scratch = scratch
        self.hides = hides
        self._idle: list[Reusable] = []
        self._coming: list[Future[Reusable]] = []
        self._threads = ThreadPoolExecutor()
        self._lock = threading.Lock()
        self._resetting = threading.Lock()

    def prepare(self, source: str, count: int) -> None:
        """Begin to write some exports in the background. It costs little to turn them into a similar tree's."""
        with self._lock:
            for _ in range(count):
                self._coming.append(self._threads.submit(Reusable, self.store, source, self.scratch, self.hides))

    def close(self) -> None:
        """Delete the exports, side by side, as that mostly waits for the disk."""
        unused = [coming.result() for coming in self._coming if not coming.exception()]
        with self._threads:
            self._threads.map(_delete, [files.folder for files in self._idle + unused])

    @contextmanager
    def export(self, source: str) -> Iterator[Export]:
        """The files of a tree, for a command that leaves no process behind."""
        files = self._take(source) or Reusable(self.store, source, self.scratch, self.hides)
        if files.is_used or files.source != source:
            # Two threads that look at many files spend most of their time in handing Python's lock over.
            with self._resetting:
                files.reset_to(source)
        files.is_used = True
        yield files
        with self._lock:
            self._idle.append(files)

    def _take(self, source: str) -> Reusable | None:
        with self._lock:
            self._idle.sort(key=lambda files: files.source == source)
            if self._idle:
                return self._idle.pop()
            if not self._coming:
                return None
            coming = self._coming.pop(0)
        return coming.result()


def _delete(folder: Path) -> None:
    """`rm` does the most of it, as threads of Python would wait for each other."""
    subprocess.run(["rm", "-rf", "--", folder], capture_output=True, check=False, start_new_session=True)
    remove(folder)
