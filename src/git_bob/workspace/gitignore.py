"""Matching paths against gitignore syntax, with git's results."""

from collections.abc import Callable
from functools import cache

from git_bob.core.errors import BobError

# pathspec lets a pattern match all that lies below an entry, so a `!` line would reach into an excluded folder.
# With one of these after each pattern and each path, a pattern matches only the entry itself.
_FOLDER = "/\0folder"
_FILE = "/\0file"
_EITHER = "/\0*"


def matcher(patterns: str, source: str) -> Callable[[str], bool]:
    """A test for paths. A folder's ends with `/`. What lies in a matched folder is matched, whatever lines follow."""
    lines = [line for line in map(str.strip, patterns.splitlines()) if line.strip("!/") and not line.startswith("#")]
    if not lines:
        return lambda _: False
    from pathspec import GitIgnoreSpec

    try:
        # Only so that the message quotes the line as it was written.
        GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise BobError(f"{source} has a line that is not a gitignore pattern: {error}") from error
    spec = GitIgnoreSpec.from_lines(map(_for_one_entry, lines))

    @cache
    def matched_folders(folder: str) -> bool:
        parts = folder.split("/")
        return any(spec.match_file("/".join(parts[: depth + 1]) + _FOLDER) for depth in range(len(parts)))

    def matches(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return bool(folder and matched_folders(folder)) or bool(name and spec.match_file(path + _FILE))

    return matches


def _for_one_entry(line: str) -> str:
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    entry = pattern.rstrip("/")
    start = "" if "/" in entry else "**/"
    # A final `**` stands for what is inside, and not for the folder.
    inside = "/*" if entry.rpartition("/")[2] == "**" else ""
    return sign + start + entry + inside + (_FOLDER if pattern.endswith("/") else _EITHER)
