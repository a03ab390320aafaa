"""Telling a Markdown text's prose from its code, and writing text into Markdown so that it stays text."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from git_bob.core.text import one_line, printable

# Read from the left, as a parser does: a backtick that is escaped, or inside a tag, opens no code span.
_INLINE = re.compile(
    r"\\.|<!--.*?-->|</?[A-Za-z][^<>]*>|(?P<code>(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))|`+", re.DOTALL
)
_CODE_BLOCKS = ("fence", "code_block")
_PROSE_BLOCKS = ("inline", "tr_open")


@cache
def parser() -> MarkdownIt:
    """CommonMark with GitHub's tables and strikethrough."""
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def tokens(text: str) -> Iterator[Token]:
    """Every token, inline ones too."""
    for token in parser().parse(text):
        yield token
        yield from token.children or ()


def map_prose(text: str, change: Callable[[str], str], raw: Callable[[str], str] | None = None) -> str:
    """Change everything but code blocks and code spans. The text must have plain line feeds.

    `raw` takes the place of `change` outside paragraphs, headings and tables, which is where HTML blocks are.
    """
    raw = raw or change
    lines = re.findall(r".*\n|.+", text)
    pieces = []
    done = 0
    for token in parser().parse(text):
        if not token.map or token.type not in (*_CODE_BLOCKS, *_PROSE_BLOCKS):
            continue
        start, end = token.map
        # A table's cells lie in a row that is already done.
        if start < done:
            continue
        pieces.append(raw("".join(lines[done:start])))
        block = "".join(lines[start:end])
        if token.type in _PROSE_BLOCKS:
            block = _around_code(block, change)
        pieces.append(block)
        done = end
    pieces.append(raw("".join(lines[done:])))
    return "".join(pieces)


def _around_code(text: str, change: Callable[[str], str]) -> str:
    """Change a block of prose, except for its code spans."""
    pieces = []
    done = 0
    for match in _INLINE.finditer(text):
        if match["code"]:
            pieces.append(change(text[done : match.start()]))
            pieces.append(match["code"])
            done = match.end()
    pieces.append(change(text[done:]))
    return "".join(pieces)


def _delimiter(text: str, min_length: int) -> str:
    """A run of backticks that is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(min_length, longest + 1)


def code(text: str, limit: int = 200) -> str:
    """Any text as a code span."""
    line = one_line(printable(text), limit) or " "
    delimiter = _delimiter(line, 1)
    if line.startswith("`") or line.endswith("`"):
        line = f" {line} "
    return f"{delimiter}{line}{delimiter}"


def fenced(text: str, language: str = "") -> str:
    """Any text as a code block."""
    fence = _delimiter(text, 3)
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def quoted(markdown: str) -> str:
    """A block quote. Whatever is left open inside it ends with it."""
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def folded(summary: str, markdown: str) -> str:
    """Detail that is closed until somebody opens it. `summary` is HTML."""
    return f"<details>\n<summary>{summary}</summary>\n\n{markdown}\n\n</details>"
