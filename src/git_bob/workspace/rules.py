"""Reading what the maintainers decided."""

import re
from collections.abc import Callable, Collection

from git_bob.core.errors import BobError
from git_bob.core.job import Rules
from git_bob.core.settings import SETTINGS_FILE, load_settings
from git_bob.formats.text import to_text
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.hiding import patterns

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
MAX_RULES_BYTES = 200_000
# A plain `git-bob.yml` is left alone: it may be a copy of the workflow.
_MISNAMED = re.compile(r"(?i)(?:\.git[-_]?bob\.ya?ml|(?P<hiding>\.?git[-_]?bob[-_.]?ignore))(?:\.txt)?")


def read_rules(
    commit: str,
    read: Callable[[str], bytes | None],
    targets: Callable[[str], list[str]] = lambda _: [],
    paths: Collection[str] = (),
) -> Rules:
    """The settings, the hidden paths and the instruction files. `targets` says where a link may lead."""

    def text(name: str) -> str:
        data = read(name) or b""
        if len(data) > MAX_RULES_BYTES and name not in INSTRUCTION_FILES:
            raise BobError(f"`{name}` has {len(data):,} bytes, and the limit is {MAX_RULES_BYTES:,}.")
        if "\0" in (content := to_text(data)):
            raise BobError(f"`{name}` is not plain text. Save it as UTF-8.")
        return content

    nested = [path for path in paths if path.endswith(f"/{HIDDEN_FILE}")]
    for path in (path for path in paths if "bob" in path.lower()):
        if (name := _meant_by(path)) and name != path and not read(name):
            raise BobError(f"`{path}` would not be read, and its rules would not hold. Rename it to `{name}`.")
    hidden = patterns({name: text(name) for name in (HIDDEN_FILE, *nested)})
    hides = matcher(hidden, f"`{HIDDEN_FILE}`")
    instructions: dict[str, str] = {}
    for name in INSTRUCTION_FILES:
        # One of them is often a link to the other.
        if (
            not (hidden and any(map(hides, [name, *targets(name)])))
            and (content := text(name).strip())
            and content not in instructions.values()
        ):
            instructions[name] = content
    return Rules(commit, load_settings(text(SETTINGS_FILE)), hidden, instructions)


def _meant_by(path: str) -> str:
    """The file of rules that a path resembles, or nothing. Settings are read at the root alone."""
    folder, slash, name = path.rpartition("/")
    if not (near := _MISNAMED.fullmatch(name)):
        return ""
    if near["hiding"]:
        return folder + slash + HIDDEN_FILE
    return "" if folder else SETTINGS_FILE
