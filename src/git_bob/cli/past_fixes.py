"""Finding the past commits that changed source and tests together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from git_bob.checks.source.code import is_prose, language_of
from git_bob.checks.source.roles import looks_like_a_test
from git_bob.git.command import ask_checkout

MAX_SEARCHED_COMMITS = 2000
# A commit with more files is a move or a new format, and no single fix.
MAX_FILES = 20


@dataclass(frozen=True)
class PastFix:
    """A commit, with its one parent, its message and its time."""

    commit: str
    parent: str
    message: str
    made: datetime

    @property
    def subject(self) -> str:
        """The message's first line."""
        return self.message.partition("\n")[0]


def past_fixes(checkout: Path) -> Iterator[PastFix]:
    """The commits of the current branch that changed source and tests, the newest first."""
    has_found = False
    for fix in _fixes(checkout, is_code=lambda path: bool(language_of(path))):
        has_found = True
        yield fix
    # In a language that git-bob does not know, any file but prose may be source.
    if not has_found:
        yield from _fixes(checkout, is_code=lambda path: bool(path) and not is_prose(path))


def _fixes(checkout: Path, is_code: Callable[[str], bool]) -> Iterator[PastFix]:
    options = ["--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=%x01%ct %H %P"]
    listing = ask_checkout(checkout, "log", f"--max-count={MAX_SEARCHED_COMMITS}", *options, "HEAD", "--")
    for record in listing.split("\x01")[1:]:
        header, *paths = (field.strip("\n") for field in record.split("\0"))
        seconds, commit, parent = header.split(" ")
        code = list(filter(is_code, paths))
        source = [path for path in code if not looks_like_a_test(path)]
        if not parent or not source or len(paths) > MAX_FILES:
            continue
        if len(source) < len(code) or _adds_a_rust_test(checkout, commit, source):
            message = ask_checkout(checkout, "log", "-1", "--no-show-signature", "--format=%B", commit)
            yield PastFix(commit, parent, message, datetime.fromtimestamp(int(seconds), UTC))


def _adds_a_rust_test(checkout: Path, commit: str, source: list[str]) -> bool:
    """Rust keeps tests inside its source files."""
    if not any(path.endswith(".rs") for path in source):
        return False
    patch = ask_checkout(checkout, "diff-tree", "-p", "--no-ext-diff", "--no-textconv", commit, "--", "*.rs")
    return any(line.startswith("+") and "#[test]" in line for line in patch.splitlines())
