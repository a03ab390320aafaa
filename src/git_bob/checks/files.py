"""Reading the files of a git tree."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from git_bob.core.forge import Change
from git_bob.git.command import GitError, split
from git_bob.git.store import Store


class Files:
    """The files of one tree. A text keeps every byte, whatever its encoding."""

    def __init__(self, store: Store, tree: str) -> None:
        self.store = store
        self.tree = tree
        self._texts: dict[str, str] = {}

    @cached_property
    def paths(self) -> frozenset[str]:
        """Every path."""
        return frozenset(self._modes)

    def text(self, path: str) -> str:
        """A file's text, or nothing if there is no such file."""
        if path not in self._texts:
            data = self.store.entry(self.tree, path) if path in self.paths else None
            self._texts[path] = (data or b"").decode(errors="surrogateescape")
        return self._texts[path]

    def is_submodule(self, path: str) -> bool:
        """Whether a path names a commit of another repository."""
        return self._modes.get(path) == "160000"

    def named(self, name: str) -> list[str]:
        """The paths whose last part is this name."""
        return self._by_name.get(name, [])

    def ending_with(self, tail: str) -> list[str]:
        """The paths whose last parts are those of `tail`."""
        return [path for path in self.named(tail.rpartition("/")[2]) if f"/{path}".endswith(f"/{tail}")]

    def containing(self, text: str) -> list[str]:
        """The text files in which a piece of text occurs."""
        try:
            found = self.store.git("grep", "-I", "-l", "-z", "--fixed-strings", "-e", text, self.tree)
        except GitError:
            # git grep fails where nothing matches.
            return []
        return [row.partition(":")[2] for row in split(found)]

    def changed(self, texts: Mapping[str, str], changes: Sequence[Change] = ()) -> str:
        """A tree in which some of these files have another text, and some other changes are made."""
        blobs: dict[str, str] = {}
        all_changes = list(changes)
        for path, text in texts.items():
            if text not in blobs:
                blobs[text] = self.store.line(
                    "hash-object", "-w", "--stdin", stdin=text.encode(errors="surrogateescape")
                )
            all_changes.append(Change(path, self._modes[path], self._modes[path], blobs[text], ""))
        return self.store.with_changes(self.tree, all_changes) if all_changes else self.tree

    @cached_property
    def _modes(self) -> dict[str, str]:
        rows = split(self.store.git("ls-tree", "-r", "-z", self.tree))
        return {row.partition("\t")[2]: row[:6] for row in rows}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            index.setdefault(path.rpartition("/")[2], []).append(path)
        return index
