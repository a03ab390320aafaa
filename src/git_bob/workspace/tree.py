"""The files of an export as a git tree again."""

import filecmp
import os
import re
import shutil
import stat
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from git_bob.core.caches import is_artifact
from git_bob.core.files import remove
from git_bob.core.forge import Change
from git_bob.formats.limits import MAX_FILE_BYTES
from git_bob.git.command import GitError, joined, split
from git_bob.git.lfs import begins_as_pointer, pointer_to
from git_bob.workspace.export import Export
from git_bob.workspace.gate import HIDDEN_FILE, is_protected
from git_bob.workspace.large_files import in_lfs, why_not_uploaded
from git_bob.workspace.moves import lfs_pointers, moved_artifacts, moved_to

MAX_FILES = 5_000
MAX_NAMED_PATHS = 100
PROTECTED = "CI definitions and the bot's own settings are never pushed"
IGNORED = "`.gitignore` matches it"
HIDDEN = f"`{HIDDEN_FILE}` matches it"
IN_SUBMODULE = "it is a submodule, whose files belong to another repository"


@dataclass(frozen=True)
class Snapshot:
    """What would be committed. `withheld` maps each change that is left out to the reason."""

    tree: str
    changes: list[Change]
    withheld: dict[str, str] = field(default_factory=dict)
    protected: list[Change] = field(default_factory=list)


def _is_at(path: Path) -> bool:
    """Whether something is at a path, with no link on the way there."""
    return os.path.lexists(path) and Path(os.path.realpath(path.parent)) == path.parent


def _are_alike(first: Path, second: Path) -> bool:
    """Whether two paths are regular files with the same content, and both or neither executable."""
    modes = [path.lstat().st_mode for path in (first, second)]
    if not all(map(stat.S_ISREG, modes)) or (modes[0] ^ modes[1]) & stat.S_IXUSR or not os.access(first, os.R_OK):
        return False
    return filecmp.cmp(first, second, shallow=False)


def _flood(paths: list[str], surplus: int) -> list[str]:
    """Pick at least `surplus` paths to leave out, as whole groups of one folder and suffix, the largest first."""
    depth = _depth_of_flood(paths)
    groups: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for path in paths:
        key = (_folders_of(path)[:depth], PurePosixPath(path).suffix)
        groups.setdefault(key, []).append(path)
    picked: list[str] = []
    for group in sorted(groups.values(), key=len, reverse=True):
        if len(picked) >= surplus:
            break
        picked += group
    return picked


def _depth_of_flood(paths: list[str]) -> int:
    """The depth of the deepest folder that holds at least half of the paths, or else 1."""
    counts: Counter[tuple[str, ...]] = Counter()
    for folders in map(_folders_of, paths):
        counts.update(folders[:depth] for depth in range(1, len(folders) + 1))
    depths = [len(folders) for folders, count in counts.items() if count >= len(paths) / 2]
    return max(depths, default=1)


def _folders_of(path: str) -> tuple[str, ...]:
    return PurePosixPath(path).parent.parts


class Tree(Export):
    """An export whose changes are wanted."""

    def untracked(self) -> list[str]:
        """New files that would be committed."""
        listing = split(self._git("ls-files", "-z", "--others", "--exclude-standard"))
        # git stops at a nested repository, and would read its configuration. Without `.git` it is a plain folder.
        nested = [path for path in listing if path.endswith("/") and os.path.lexists(self.root / path / ".git")]
        for path in nested:
            remove(self.root / path / ".git")
        if nested:
            return self.untracked()
        tagged = tuple(path.removesuffix("CACHEDIR.TAG") for path in listing if path.endswith("/CACHEDIR.TAG"))
        return [path for path in listing if not is_artifact(path) and not path.startswith(tagged)]

    def made(self) -> list[str]:
        """The topmost paths that git does not track, ignored ones too."""
        listing = self._git("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
        return [path.rstrip("/") for path in split(listing)]

    def ignored(self) -> list[str]:
        """New files that `.gitignore` keeps out of a commit."""
        listing = split(self._git("ls-files", "-z", "--others", "--ignored", "--exclude-standard"))
        return [path for path in listing if not is_artifact(path)]

    def snapshot(self, is_mounted: Callable[[str], bool]) -> Snapshot:
        """Write the files into git, and sort the changes into those that may be published and the rest."""
        touched = self._touched()
        deleted = [path for path, status in touched.items() if status == "D" and not self.hides(path)]
        modified = self._modified(touched)
        added = [path for path in self._added(deleted) if not is_mounted(path)]
        for_lfs = self._for_lfs(modified + added)

        withheld = {}
        for path in modified + added:
            reason = self._unfit(path, path in for_lfs)
            if reason:
                withheld[path] = reason
        for path in self.submodules:
            if not is_mounted(path) and self._filled(path):
                withheld[path] = IN_SUBMODULE
        added = [path for path in added if path not in withheld]
        if len(added) > MAX_FILES:
            flood = _flood([path for path in added if path not in self.changed_by_tools], len(added) - MAX_FILES)
            withheld |= dict.fromkeys(flood, f"a commit takes at most {MAX_FILES:,} new files")
        written = [path for path in modified + added if path not in withheld]

        index = self.folder / "snapshot"
        shutil.copy2(self.index, index)
        if deleted:
            self._git("update-index", "-z", "--force-remove", "--stdin", stdin=joined(deleted), index=index)
        large = self._add_to_lfs([path for path in written if path in for_lfs], index)
        withheld |= self._add([path for path in written if path not in large], index)
        return self._screened(self._git("write-tree", index=index).decode().strip(), withheld)

    def _modified(self, touched: dict[str, str]) -> list[str]:
        """Of the paths that git calls changed, list those that still exist and really are."""
        present = [path for path, status in touched.items() if status != "D" and not self._is_as_filled_in(path)]
        as_exported = self._as_exported([path for path in present if touched[path] == "M"])
        return [path for path in present if path not in as_exported]

    def _added(self, deleted: list[str]) -> list[str]:
        added = self.untracked()
        if any(map(is_artifact, deleted)):
            added += moved_artifacts(deleted, split(self._git("ls-files", "-z", "--others")))
        return added

    def _touched(self) -> dict[str, str]:
        """The tracked paths that differ on disk, each with git's letter for how."""
        # Submodules are left alone: looking into one would run git with a configuration that the model wrote.
        options = ["-z", "--name-status", "--ignore-submodules=all"]
        on_disk = self._files - self.unwritten
        if not on_disk:
            return {}
        if self.unwritten and len(on_disk) <= MAX_NAMED_PATHS:
            options += ["--", *(f":(literal){path}" for path in on_disk)]
        else:
            # A sandbox that moves files changes their times and inodes, which git would take for edits.
            self._git("update-index", "-q", "--ignore-submodules", "--ignore-missing", "--refresh")
        fields = split(self._git("diff-files", *options))
        rows = zip(fields[1::2], fields[::2], strict=True)
        return {path: status for path, status in rows if path not in self.unwritten}

    def _is_as_filled_in(self, path: str) -> bool:
        """Whether a file still has its content from Git LFS, which git takes for a change to the pointer."""
        return path in self._filled_in and self._filled_in[path] == self._stamp(path)

    def _for_lfs(self, paths: list[str]) -> set[str]:
        """Those of some paths that `.gitattributes`, as they are on disk, send to Git LFS."""
        fields = split(self._git("check-attr", "-z", "--stdin", "filter", stdin=joined(paths))) if paths else []
        return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value == "lfs"}

    def _add_to_lfs(self, paths: list[str], index: Path) -> set[str]:
        """Write pointers into an index, for those files that have content of their own. Gives their paths."""
        rows = {}
        for path in paths:
            file = self.root / path
            status = file.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size and not begins_as_pointer(file):
                blob = self.store.line("hash-object", "-w", "--stdin", stdin=bytes(self.store.large_files.add(file)))
                mode = "100755" if status.st_mode & stat.S_IXUSR else "100644"
                rows[path] = f"{mode} {blob}\t{path}"
        if rows:
            self._git("update-index", "-z", "--index-info", stdin=joined(rows.values()), index=index)
        return set(rows)

    def _as_exported(self, paths: list[str]) -> set[str]:
        """The paths that nobody has changed. git calls a file modified if its blob disobeys `.gitattributes`."""
        if not paths or not self._has_attributes:
            return set()
        fresh = self.folder / "fresh"
        self._git("checkout-index", "--force", f"--prefix={fresh}/", "-z", "--stdin", stdin=joined(paths))
        same = {path for path in paths if _is_at(self.root / path) and _are_alike(self.root / path, fresh / path)}
        remove(fresh)
        return same

    def _add(self, paths: list[str], index: Path) -> dict[str, str]:
        """Write files into an index. Gives those that git refuses, each with the reason."""
        try:
            self._git("update-index", "-z", "--add", "--replace", "--stdin", stdin=joined(paths), index=index)
        except GitError as error:
            if not re.search(r"encod|BOM", error.output):
                raise
            if len(paths) == 1:
                return {paths[0]: "it is not in the encoding that `.gitattributes` names for it"}
            half = len(paths) // 2
            return self._add(paths[:half], index) | self._add(paths[half:], index)
        return {}

    def _filled(self, path: str) -> bool:
        folder = self.root / path
        return _is_at(folder) and not folder.is_symlink() and any(folder.glob("*"))

    def _unfit(self, path: str, is_for_lfs: bool) -> str:
        file = self.root / path
        status = file.lstat()
        if self.hides(path):
            return HIDDEN
        if ".git" in path.lower().split("/"):
            return "git takes no such name"
        if stat.S_ISLNK(status.st_mode):
            inside = Path(os.path.realpath(file)).is_relative_to(self.root) and not file.readlink().is_absolute()
            return "" if inside else "it is a link that leads out of the repository"
        if not stat.S_ISREG(status.st_mode):
            return "it is not a regular file"
        if not os.access(file, os.R_OK):
            file.chmod(status.st_mode | stat.S_IRUSR)
        if status.st_size <= MAX_FILE_BYTES or (is_for_lfs and self.store.large_files.find(pointer_to(file))):
            return ""
        return f"it is larger than {MAX_FILE_BYTES // 10**6} MB"

    def _screened(self, tree: str, withheld: dict[str, str]) -> Snapshot:
        """Judge the diff itself, so that nothing depends on how the files got into it."""
        changes = self.store.changes(self.source, tree)
        filled = [change.path for change in changes if not change.deleted]
        large = in_lfs(self.store, tree, filled)
        deleted = [change for change in changes if change.deleted and not self.hides(change.path)]
        uploaded = lfs_pointers(self.store, self.source, deleted) if large else set()
        for change in changes:
            if self.hides(change.path):
                withheld[change.path] = HIDDEN
            elif is_protected(change.path):
                withheld[change.path] = PROTECTED
            elif change.path in large and change.blob not in uploaded:
                reason = why_not_uploaded(self.store, tree, change)
                if reason:
                    withheld[change.path] = f"`.gitattributes` sends it to Git LFS, and {reason}"
        withheld |= self._beyond_the_size([change for change in changes if change.path not in withheld], large)
        self._keep_half_moved(deleted, withheld)

        staying = {change.path for change in changes if change.deleted and change.path in withheld}
        folders = {str(parent) for path in staying for parent in PurePosixPath(path).parents}
        for path in filled:
            if path in folders or not staying.isdisjoint(map(str, PurePosixPath(path).parents)):
                withheld[path] = "it would take the place of something that must stay"
        allowed = [change for change in changes if change.path not in withheld]
        if len(allowed) < len(changes):
            tree = self.store.with_changes(self.source, allowed)
        named = {path: reason for path, reason in withheld.items() if not (path in staying and self.hides(path))}
        return Snapshot(tree, allowed, named, [change for change in changes if named.get(change.path) == PROTECTED])

    def _beyond_the_size(self, changes: list[Change], in_lfs: Collection[str]) -> dict[str, str]:
        """Give the largest files without which the commit's new content is within the limit, each with the reason."""
        moved = {change.old_blob for change in changes}
        sizes = {}
        for change in changes:
            if not change.deleted and change.blob not in moved and change.path not in in_lfs:
                sizes[change.path] = (self.root / change.path).lstat().st_size
        total = sum(sizes.values())
        beyond = {}
        for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if total > MAX_FILE_BYTES:
                beyond[path] = f"a commit takes at most {MAX_FILE_BYTES // 10**6} MB of new content"
                total -= sizes[path]
        return beyond

    def _keep_half_moved(self, deleted: list[Change], withheld: dict[str, str]) -> None:
        """Withhold the deletion of each file that was moved to a place which is withheld."""
        lost = []
        for path, reason in withheld.items():
            # What is protected is posted as a diff, so it is not lost.
            if reason != PROTECTED and _is_at(self.root / path):
                lost.append(self.root / path)
            if reason == IN_SUBMODULE:
                lost += (self.root / path).rglob("*")
        for path in moved_to(self.store, self.source, deleted, lost):
            withheld.setdefault(path, "it was moved to a place that is left out, so it stays where it was")
