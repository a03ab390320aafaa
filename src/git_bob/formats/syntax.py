"""Noticing that a change broke a file's syntax."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable

from git_bob.core.text import one_line
from git_bob.formats.text import decode


def _python(data: bytes) -> None:
    with warnings.catch_warnings(action="ignore"):
        ast.parse(data)


def _json(data: bytes) -> None:
    json.loads(decode(data).text)


def _toml(data: bytes) -> None:
    tomllib.loads(decode(data).text)


def _yaml(data: bytes) -> None:
    import yaml

    # Composing builds no values, so tags such as `!Ref` pass and aliases are not expanded.
    list(yaml.compose_all(decode(data).text, yaml.SafeLoader))


def _xml(data: bytes) -> None:
    from lxml import etree

    etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))


_PARSERS: dict[str, tuple[str, Callable[[bytes], None]]] = {
    ".py": ("Python", _python),
    ".json": ("JSON", _json),
    ".toml": ("TOML", _toml),
    ".yml": ("YAML", _yaml),
    ".yaml": ("YAML", _yaml),
    ".xml": ("XML", _xml),
    ".svg": ("XML", _xml),
}


def warning(suffix: str, before: bytes | None, after: bytes) -> str:
    """A sentence if the file is broken now. One that never parsed, such as a template, gets none."""
    if suffix not in _PARSERS:
        return ""
    # A new Python file may use syntax that is newer than the bot's own Python.
    if suffix == ".py" and not before:
        return ""
    name, parse = _PARSERS[suffix]
    problem = _problem(parse, after)
    if not problem:
        return ""
    if before and _problem(parse, before):
        return ""
    return f"Warning: the file was saved, but it is not valid {name}: {problem}. Mend it."


def breaks(suffix: str, before: bytes, after: bytes) -> bool:
    """Whether a file that parsed no longer does."""
    return bool(warning(suffix, before, after))


def _problem(parse: Callable[[bytes], None], data: bytes) -> str:
    """The parser's complaint, or "" if it has none."""
    try:
        parse(data)
    except Exception as error:  # Each parser has its own classes, and any may run out of stack.
        return one_line(str(error), 400)
    return ""
