"""Reading the scripts of a `package.json`, and the commands that call them."""

import fnmatch
import json
import re

from git_bob.ecosystems.project import table

SCRIPT_CALL = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?P<options>(?: -[\w-]+)*) (?P<name>[\w:.-]+)")
_CALL_OF_SEVERAL = re.compile(r"\b(?:run-s|run-p|npm-run-all) ([^;&|]*)")
# The start of the names in `pnpm run /^test:/`.
_CALL_BY_PATTERN = re.compile(r"""\bpnpm run ["']?/\^([\w:-]+)""")
# Lets a step of a script find its programs without npm.
EXPORT_PATH = 'export PATH="$PWD/node_modules/.bin:$PATH"'


def scripts_of(manifest: str) -> dict[str, str]:
    """The scripts in the text of a `package.json`. A broken one has none."""
    try:
        package = json.loads(manifest.removeprefix("\ufeff"))
    except ValueError:
        return {}
    return {name: str(script) for name, script in table(package, "scripts").items()}


def with_hooks(name: str) -> list[str]:
    """The names of the scripts that npm runs for a call of one, in their order."""
    return [f"pre{name}", name, f"post{name}"]


def called_by(command: str, scripts: dict[str, str]) -> list[str]:
    """The names of the scripts that a command starts, with their hooks."""
    patterns = [call["name"] for call in SCRIPT_CALL.finditer(command)]
    patterns += [word.strip("'\"") for words in _CALL_OF_SEVERAL.findall(command) for word in words.split()]
    patterns += [f"{start}*" for start in _CALL_BY_PATTERN.findall(command)]
    called = [name for pattern in patterns for name in fnmatch.filter(scripts, pattern)]
    return [name for script in called for name in with_hooks(script) if name in scripts]
