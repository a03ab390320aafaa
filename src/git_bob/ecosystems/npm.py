"""Reading the scripts of a `package.json`, and the commands that call them."""

import json
import re

from git_bob.ecosystems.project import table

SCRIPT_CALL = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?P<options>(?: -[\w-]+)*) (?P<name>[\w:.-]+)")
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
