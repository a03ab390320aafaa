"""Small helpers for text that is shown to people and models."""

import re
from collections.abc import Iterable, Mapping

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_ERROR = re.compile(r"(?i)error|critical|fatal|not found|cannot|could not|^(?:[✘✖]|not ok )")
_NO_CAUSE = re.compile(
    r"(?i)warning|retrying|complete log|subprocess|note:|npm (?:error|ERR!) (?:code|syscall|errno) |^(?:[✔✓]|ok )"
)


def clip(text: str, limit: int) -> str:
    """Cut the middle out of a long text, and say so."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return join_cut(text[:half], len(text) - 2 * half, text[len(text) - half :])


def join_cut(head: str, missing: int, tail: str) -> str:
    """The two ends of a text, around a note about its middle."""
    return f"{head}\n[… {missing:,} characters cut here …]\n{tail}"


def one_line(text: str, limit: int = 200) -> str:
    """The text on a single line, shortened at its end."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """Replace what UTF-8 cannot carry: the stray bytes of a file name, or half an emoji from a model."""
    return _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """The text without terminal codes, and with plain line ends."""
    text = re.sub(r"\r\n?", "\n", text)
    return encodable(_TERMINAL_CODES.sub("", text))


def count(number: int, noun: str) -> str:
    """A number with its noun: `1 file`, `2 files`."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def some(items: Iterable[str], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    listed = list(items)
    text = ", ".join(listed[:most])
    if len(listed) > most:
        text += f" and {len(listed) - most:,} more"
    return text


def duration(seconds: float) -> str:
    """A time for people: `0.4 s`, `42 s`, `3 min 5 s`."""
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{rest} s"


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty."""
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def by_value(mapping: Mapping[str, str]) -> dict[str, list[str]]:
    """The keys that have each value, such as the paths for each reason."""
    groups: dict[str, list[str]] = {}
    for key, value in mapping.items():
        groups.setdefault(value, []).append(key)
    return groups


def error_line(output: str) -> str:
    """The line of a failed command's output that most likely names the cause."""
    lines = [line.strip() for line in output.strip().splitlines()]
    for line in lines:
        if _ERROR.search(line) and not _NO_CAUSE.search(line):
            return line
    return lines[-1] if lines else ""
