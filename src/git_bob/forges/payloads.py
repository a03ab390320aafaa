"""The JSON that forges send, in replies and in events."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from git_bob.core.environ import env
from git_bob.core.errors import BobError

Json = dict[str, Any]


def read_payload(variable: str) -> Json:
    """Read an event from the file that an environment variable names."""
    path = env(variable)
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BobError(f"`{variable}` (`{path}`) does not lead to an event's JSON: {error}") from error


def find_item(items: Iterable[Json], **fields: object) -> Json | None:
    """The first item whose fields have exactly these values."""
    for item in items:
        if all(item[name] == value for name, value in fields.items()):
            return item
    return None


def find_text(items: Iterable[Json], key: str, text: str) -> Json | None:
    """The first item that holds a text under a key. White space does not count: a forge may trim what it stores."""
    for item in items:
        if (item.get(key) or "").split() == text.split():
            return item
    return None
