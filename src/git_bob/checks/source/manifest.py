"""The two parts of a `package.json`: what the package offers, and the settings of its tools."""

from typing import Any

from git_bob.ecosystems.npm import keys_of

_ENTRY_POINTS = {"bin", "browser", "exports", "files", "imports", "main", "module", "type", "types"}


def entry_points(manifest: str) -> dict[str, Any]:
    """The keys that say which files are the package, and how they load."""
    return {key: value for key, value in keys_of(manifest).items() if key in _ENTRY_POINTS}


def settings(manifest: str) -> dict[str, Any]:
    """All other keys, such as `scripts`, but for the version."""
    return {key: value for key, value in keys_of(manifest).items() if key not in _ENTRY_POINTS and key != "version"}
