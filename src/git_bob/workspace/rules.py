"""What the maintainers decided: the settings, the hidden paths and the instruction files."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.settings import SETTINGS_FILE, Limits, Settings, load_settings
from git_bob.formats.text import to_text, why_garbled
from git_bob.git.command import ask_checkout
from git_bob.git.store import Store
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.guides import Guides
from git_bob.workspace.hiding import patterns

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
MAX_RULES_BYTES = 200_000
# A plain `git-bob.yml` is left alone: it may be a copy of the workflow.
_MISNAMED = re.compile(r"(?i)(?:\.git[-_]?bob\.ya?ml|(?P<hiding>\.?git[-_]?bob[-_.]?ignore))(?:\.txt)?")

Read = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Rules:
    """The decisions as they stand at `commit`. `hidden` holds the patterns of all `.gitbobignore` files."""

    commit: str = ""
    settings: Settings = field(default_factory=Settings)
    hidden: str = ""
    instruction_files: dict[str, str] = field(default_factory=dict)
    guides: Guides = field(default_factory=Guides, compare=False)
    # What people should know about how these files were read.
    remarks: tuple[str, ...] = ()
    # For the replay of an old commit: no package that was published later is installed.
    packages_before: datetime | None = None

    def with_limits(self, limits: Limits) -> "Rules":
        """Give the same rules with other limits."""
        return replace(self, settings=self.settings.model_copy(update={"limits": limits}))


def branch_rules(store: Store, branch: str, max_cost: float | None = None) -> Rules:
    """Read the rules from a branch as it is now: the default one, as a pull request must not choose its own checks."""
    commit = store.fetch(f"refs/heads/{branch}")
    rules = read_rules(commit, partial(store.read, commit), partial(store.same_files, commit), store.paths(commit))
    limits = rules.settings.limits
    if max_cost is None or max_cost >= limits.cost:
        return rules
    return rules.with_limits(limits.cut_to(max_cost))


def working_rules(checkout: Path, commit: str = "") -> Rules:
    """Read the rules from a person's own files, committed or not."""

    def targets(name: str) -> list[str]:
        return [Path(os.path.relpath((checkout / name).resolve(), checkout)).as_posix()]

    return read_rules(commit, partial(_working_file, checkout), targets, _working_paths(checkout))


def rules_for_change(store: Store, checkout: Path, base: str, head: str) -> Rules:
    """Read the rules from a person's own files, but for those that a branch changes: it may be somebody else's."""
    changed = {change.path for change in store.changes(store.pin(base), store.pin(head))}

    def read(name: str) -> bytes | None:
        if name in changed:
            return store.read(base, name)
        return _working_file(checkout, name)

    return read_rules(base, read, partial(store.same_files, base), {*store.paths(base), *_working_paths(checkout)})


def read_rules(
    commit: str, read: Read, targets: Callable[[str], list[str]] = lambda _: [], paths: Collection[str] = ()
) -> Rules:
    """Read the rules from any source of files. `targets` says where a link may lead."""
    read = cache(read)
    candidates = [path for path in paths if "bob" in path.lower()]
    for path in candidates:
        meant = _meant_by(path)
        if meant and meant != path and not read(meant):
            raise BobError(f"`{path}` would not be read, and its rules would not hold. Rename it to `{meant}`.")

    nested = [path for path in candidates if path.endswith(f"/{HIDDEN_FILE}")]
    hidden = patterns({name: _text(read, name) for name in (HIDDEN_FILE, *nested)})
    hides = matcher(hidden, f"`{HIDDEN_FILE}`")

    def is_hidden(name: str) -> bool:
        return bool(hidden) and any(map(hides, [name, *targets(name)]))

    def guide(name: str) -> str:
        return "" if is_hidden(name) else to_text(read(name) or b"").strip()

    instructions: dict[str, str] = {}
    for name in INSTRUCTION_FILES:
        if is_hidden(name):
            continue
        content = _text(read, name).strip()
        # One of them is often a link to the other.
        if content and content not in instructions.values():
            instructions[name] = content
    guides = Guides(paths, guide, hides)
    remarks = []
    for name in (SETTINGS_FILE, HIDDEN_FILE, *nested, *instructions):
        garbled = why_garbled(read(name) or b"")
        if garbled:
            remarks.append(f"`{name}` {garbled} Save it as UTF-8.")
    return Rules(commit, load_settings(_text(read, SETTINGS_FILE)), hidden, instructions, guides, tuple(remarks))


def _text(read: Read, name: str) -> str:
    data = read(name) or b""
    if len(data) > MAX_RULES_BYTES and name not in INSTRUCTION_FILES:
        raise BobError(f"`{name}` has {len(data):,} bytes, and the limit is {MAX_RULES_BYTES:,}.")
    text = to_text(data)
    if "\0" in text:
        raise BobError(f"`{name}` is not plain text. Save it as UTF-8.")
    return text


def _meant_by(path: str) -> str:
    """Give the file of rules that a path resembles, or nothing. Settings are read at the root alone."""
    folder, slash, name = path.rpartition("/")
    near = _MISNAMED.fullmatch(name)
    if not near:
        return ""
    if near["hiding"]:
        return folder + slash + HIDDEN_FILE
    return "" if folder else SETTINGS_FILE


def _working_paths(checkout: Path) -> list[str]:
    return ask_checkout(checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")


def _working_file(checkout: Path, name: str) -> bytes | None:
    file = checkout / name
    return file.read_bytes() if file.is_file() else None
