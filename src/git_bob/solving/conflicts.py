"""The conflicts of a merge: which of them can be resolved here, what the model is told, and when they are resolved."""

import re
from itertools import filterfalse

from git_bob.briefing.tags import tagged, untrusted
from git_bob.core.errors import ToolError
from git_bob.core.markdown import code
from git_bob.core.text import clip, some
from git_bob.core.visible import without_invisible
from git_bob.git.merge import LAYOUT, OURS, THEIRS, Merge, has_markers, reasons
from git_bob.solving import locks
from git_bob.workbench import Workbench
from git_bob.workspace.gate import HIDDEN_FILE, is_protected
from git_bob.workspace.large_files import in_lfs
from git_bob.workspace.repository import Repository

MAX_CONFLICTS_LENGTH = 40_000

_PROTECTED = "both sides change it, and the bot never pushes a CI definition or setting"
_CONFLICT = re.compile(rf"(?ms)^<{{7,}} {OURS}\b.*?^>{{7,}} {THEIRS}\b[^\n]*")


class Conflicts:
    """Sorts the conflicts of a merge into `locks`, which their tool resolves, and those `for_the_model`."""

    def __init__(self, repository: Repository, merge: Merge) -> None:
        self._repository = repository
        self._store = repository.store
        self.merge = merge
        self.locks = [path for path in merge.conflicts if locks.is_lock_file(path) and self._is_on_both_sides(path)]
        self.for_the_model = [path for path in merge.conflicts if path not in self.locks]

    def for_a_person(self) -> dict[str, str]:
        """Name the files that keep the bot from merging, each with the reason."""
        merge = self.merge
        if LAYOUT in merge.conflicts:
            return {"the folders": "one side has moved them in a way that git cannot follow"}
        found = {}
        new_to_ours = {change.path for change in self._store.changes(merge.ours, merge.tree)}
        for change in self._store.changes(merge.theirs, merge.tree):
            # What comes unchanged from one side is nothing that the bot has made.
            if is_protected(change.path) and change.path in new_to_ours:
                found[code(change.path)] = _PROTECTED
        large = in_lfs(self._store, merge.tree, list(merge.conflicts))
        for path, versions in merge.conflicts.items():
            if self._repository.hides(path):
                found[f"a file that `{HIDDEN_FILE}` hides"] = "the model may not see it"
            elif is_protected(path):
                found[code(path)] = _PROTECTED
            elif any(not version.mode.startswith("100") for version in versions):
                found[code(path)] = "it is a link or a submodule"
            elif path in large or any(b"\0" in self._store.blob(version.blob) for version in versions):
                found[code(path)] = "it is not text, so one side's work would be lost"
            elif path.endswith((f"~{OURS}", f"~{THEIRS}")):
                found[code(path.rpartition("~")[0])] = "one side has a file there, and the other a folder"
        if not any(locks.is_manifest(change.path) for change in self._store.changes(merge.base, merge.ours)):
            for path in filterfalse(self._repository.hides, self.locks):
                found.setdefault(code(path), "this branch changes it without a manifest, so its tool would undo that")
        return found

    def starting_tree(self) -> str:
        """Give git's result, with the base's version of each lock file."""
        changes = self._store.changes(self.merge.tree, self.merge.theirs)
        return self._store.with_changes(self.merge.tree, [change for change in changes if change.path in self.locks])

    def facts(self) -> list[str]:
        """Write out both sides of each conflict, and why each side has changed those files."""
        merge = self.merge
        text = clip("\n\n".join(map(self._described, self.for_the_model)), MAX_CONFLICTS_LENGTH)
        facts = [
            f"These files conflict: {untrusted(some(self.for_the_model, 100))}",
            tagged("diff", untrusted(without_invisible(text), MAX_CONFLICTS_LENGTH + 100), of="the conflicts"),
        ]
        for name, tip in ((OURS, merge.ours), (THEIRS, merge.theirs)):
            messages = without_invisible(reasons(self._store, merge.base, tip, self.for_the_model))
            facts.append(tagged("post", untrusted(messages, 8000), role=f"commit messages of {name}"))
        return facts

    def complete(self, bench: Workbench) -> None:
        """Refuse work that still has markers, and make the lock files again. Raises `ToolError`."""
        left = self.with_markers(bench.workspace.snapshot().tree)
        if left:
            raise ToolError(f"Conflict markers are left in {some(left, 30)}. Resolve them, and call finish again.")
        with bench.clock.paused():
            for path in self.locks:
                bench.workspace.put(path, self._store.entry(self.merge.theirs, path))
                locks.make_again(bench, path)

    def with_markers(self, tree: str) -> list[str]:
        """List the files of a result that hold markers. A file may have been copied or moved with them."""
        changed = [change.path for change in self._store.changes(self.merge.tree, tree) if not change.deleted]
        left = []
        for path in dict.fromkeys([*self.merge.conflicts, *changed]):
            ours = self._content(self.merge.ours, path)
            theirs = self._content(self.merge.theirs, path)
            if has_markers(self._content(tree, path), ours, theirs):
                left.append(path)
        return left

    def outcomes(self, tree: str, base_name: str) -> dict[str, str]:
        """Say what a result has made of each file that was in conflict."""
        outcomes = {}
        for path in self.merge.conflicts:
            content = self._store.entry(tree, path)
            if content is None:
                outcomes[path] = "Deleted"
            elif path in self.locks:
                outcomes[path] = "Made again by its tool"
            elif content == self._store.entry(self.merge.ours, path):
                outcomes[path] = f"As on this branch, without the change from {code(base_name)}"
            elif content == self._store.entry(self.merge.theirs, path):
                outcomes[path] = f"As on {code(base_name)}, without this branch's change"
            else:
                outcomes[path] = "Combined by the model"
        return outcomes

    def _content(self, source: str, path: str) -> bytes:
        return self._store.entry(source, path) or b""

    def _is_on_both_sides(self, path: str) -> bool:
        return all(self._store.entry(side, path) is not None for side in (self.merge.ours, self.merge.theirs))

    def _described(self, path: str) -> str:
        places = _CONFLICT.findall(self._content(self.merge.tree, path).decode(errors="replace"))
        if places:
            return "\n[…]\n".join([f"--- {path}", *places])
        has = []
        diffs = []
        for name, side in ((OURS, self.merge.ours), (THEIRS, self.merge.theirs)):
            if self._content(side, path):
                has.append(name)
            changes = [change for change in self._store.changes(self.merge.base, side) if change.path == path]
            if changes and not changes[0].deleted:
                diffs.append(self._repository.diff(self.merge.base, self._store.with_changes(self.merge.base, changes)))
        heading = f"--- {path} was deleted or moved on one side, and is on {' and '.join(has) or 'neither'}."
        return "\n".join([f"{heading} Keep it or delete it, and carry its change to where it belongs.", *diffs])
