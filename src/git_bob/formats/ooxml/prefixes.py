"""The Markdown at the start of a line that makes it a heading, a quote or an item of a list."""

import re

from git_bob.formats.ooxml.from_markdown import parse

PREFIX = re.compile(r"#{1,9} |> | *(?:[-*+]|\d{1,9}\.) ")
# The kind of a paragraph that is all code.
CODE_KIND = "`"


def split_prefix(line: str) -> tuple[str, str]:
    """A line's Markdown prefix, and the rest."""
    match = PREFIX.match(line)
    if match is None:
        return "", line
    return match[0], line[match.end() :]


def kind_of(prefix: str, inline: str = "") -> str:
    """A paragraph's kind, which is equal for those that should look alike.

    It is the prefix with `-` for any bullet and `1` for any number, or `CODE_KIND`, or empty for body text.
    """
    if prefix:
        with_dash = re.sub("[*+]", "-", prefix)
        return re.sub(r"\d+", "1", with_dash)
    if inline.startswith("`") and all(span.marks.code for span in parse(inline)):
        return CODE_KIND
    return ""


def is_item(prefix: str) -> bool:
    """Whether a prefix or kind is that of a list item."""
    return prefix.endswith(("- ", ". "))


def is_numbered(prefix: str) -> bool:
    """Whether a prefix or kind is that of a numbered item."""
    return prefix.endswith(". ")


def list_level(prefix: str) -> int:
    """The depth in its list, from 0, that a prefix or kind shows."""
    indentation = len(prefix) - len(prefix.lstrip())
    return indentation // 2
