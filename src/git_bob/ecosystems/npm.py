"""Reading a `package.json`: its packages and their ranges, its scripts, and the commands that call those."""

import fnmatch
import json
import re
import shlex
from collections.abc import Collection
from typing import Any

from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import table

SCRIPT_CALL = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?P<options>(?: -[\w-]+)*) (?P<name>[\w:.-]+)")
_CALL_OF_SEVERAL = re.compile(r"\b(?:run-s|run-p|npm-run-all) ([^;&|]*)")
# The start of the names in `pnpm run /^test:/`.
_CALL_BY_PATTERN = re.compile(r"""\bpnpm run ["']?/\^([\w:-]+)""")
# Lets a step of a script find its programs without npm.
EXPORT_PATH = 'export PATH="$PWD/node_modules/.bin:$PATH"'
# Prints the places of those pairs whose version lies in their range, with the semver that npm brings.
_IN_RANGE = """
const [npm, pairs] = process.argv.slice(1);
const semver = require(require.resolve("semver", { paths: [require("fs").realpathSync(npm)] }));
JSON.parse(pairs).forEach((pair, place) => semver.satisfies(...pair) && console.log(String(place)));
"""


def dependencies_of(package: dict[str, object]) -> dict[str, str]:
    """The range of each package that a `package.json` needs, also for development."""
    declared = table(package, "dependencies") | table(package, "devDependencies")
    return {name: str(versions) for name, versions in declared.items()}


def in_range(pairs: Collection[tuple[str, str]], setup: Setup) -> list[tuple[str, str]]:
    """Those pairs of a version and a range whose version lies in the range."""
    if not pairs:
        return []
    listed = shlex.quote(json.dumps(list(pairs)))
    places = setup.ask(f'node -e {shlex.quote(_IN_RANGE)} -- "$(command -v npm)" {listed}').split()
    return [pair for place, pair in enumerate(pairs) if str(place) in places]


def keys_of(manifest: str) -> dict[str, Any]:
    """The keys and values in the text of a `package.json`. A broken one has none."""
    try:
        return table(json.loads(manifest.removeprefix("\ufeff")))
    except ValueError:
        return {}


def scripts_of(manifest: str) -> dict[str, str]:
    """The scripts in the text of a `package.json`."""
    return {name: str(script) for name, script in table(keys_of(manifest), "scripts").items()}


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
