"""From the `.gitbobignore` files to one list of patterns. Where a line has two readings, both are hidden."""

import re
from collections.abc import Iterator, Mapping

from git_bob.workspace.gate import HIDDEN_FILE


def patterns(files: Mapping[str, str]) -> str:
    """The lines of all files, as if they stood at the root. As in git, a deeper file has the last word."""
    found = []
    for path in sorted(files, key=lambda path: path.count("/")):
        folder = path.removesuffix(HIDDEN_FILE)
        for line in map(str.strip, files[path].splitlines()):
            if line and not line.startswith("#"):
                found += [_below(folder, pattern) for pattern in dict.fromkeys(_readings(line))]
    return "\n".join(found)


def _readings(line: str) -> Iterator[str]:
    """git would match nothing for a remark after a pattern, quotes, `./` or a Windows path, and so expose the file."""
    if not line.endswith("\\"):
        yield line
    if not line.startswith("!"):
        meant = re.sub(r"\s+#.*", "", line).strip("\"'\u201c\u201d")
        yield re.sub(r"^\./", "/", meant.replace("\\", "/"))


def _below(folder: str, pattern: str) -> str:
    if not folder:
        return pattern
    sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    anywhere = "" if "/" in rest.rstrip("/") else "**/"
    return sign + "/" + re.sub(r"[][*?\\]", r"\\\g<0>", folder) + anywhere + rest.lstrip("/")
