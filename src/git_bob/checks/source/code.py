"""Telling code from comments, strings and prose, in the languages whose tests can be judged."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Punctuation, String, _TokenType, is_token_subtype

_SUFFIXES = {
    "python": ".py .pyx",
    "javascript": ".js .cjs .mjs",
    "jsx": ".jsx",
    "typescript": ".ts .cts .mts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "cpp": ".c .h .cc .cpp .cxx .hh .hpp .cu",
    "java": ".java",
    "kotlin": ".kt",
    "scala": ".scala",
    "groovy": ".groovy",
    "csharp": ".cs",
    "swift": ".swift",
    "ruby": ".rb",
    "php": ".php",
    "perl": ".pl .pm .t",
    "lua": ".lua",
    "r": ".r",
    "julia": ".jl",
    "fortran": ".f90",
    "bash": ".sh .bash",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
JAVASCRIPT = ("javascript", "jsx", "typescript", "tsx")

# Markdown elsewhere may be a template that the code reads.
_PROSE = re.compile(
    r"(?i)^(?:docs?/.*|[^/]*)\.(?:md|rst|adoc)$"
    r"|(?:^|/)(?:readme|changelog|changes|history|news|licen[cs]e|authors|contributors|notice)(?:\.(?:md|rst|txt))?$"
    r"|^(?:\.changeset|changelog\.d|changelog|changes|news|newsfragments)/[^/]*\.(?:md|rst|txt)$"
)
_BRACKET = re.compile(r"[][(){}]")


def language_of(path: str) -> str:
    """A file's programming language, or nothing if it is not code."""
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower(), "")


def is_prose(path: str) -> bool:
    """Whether a file is written for people alone."""
    return _PROSE.search(path) is not None


def without_comments(path: str, text: str) -> str:
    """The text with spaces in place of comments and docstrings. Every position stays the same."""
    return _blanked(language_of(path), text)[0]


def skeleton(path: str, text: str) -> str:
    """The same, without strings too, so that each bracket in it is one of the code."""
    return _blanked(language_of(path), text)[1]


def statements(path: str, text: str) -> list[str]:
    """The lines that do something."""
    lines = (line.rstrip() for line in without_comments(path, text).split("\n"))
    return [line for line in lines if line]


def does_the_same(path: str, old: str, new: str) -> bool:
    """Whether two versions of a file differ only in comments and prose."""
    if is_prose(path):
        return True
    if not language_of(path):
        return old == new
    return statements(path, old) == statements(path, new)


def end_of_brackets(bare: str, opening: int) -> int:
    """The position after the bracket that closes the one at `opening`. `bare` is a skeleton."""
    depth = 0
    for bracket in _BRACKET.finditer(bare, opening):
        depth += 1 if bracket[0] in "([{" else -1
        if depth == 0:
            return bracket.end()
    return len(bare)


def arguments_at(bare: str, opening: int) -> list[str]:
    """What stands between a pair of brackets, cut at its own commas."""
    inside = bare[opening + 1 : end_of_brackets(bare, opening) - 1]
    arguments = [""]
    depth = 0
    for character in inside:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments if arguments[-1].strip() else arguments[:-1]


@lru_cache(maxsize=64)
def _blanked(language: str, text: str) -> tuple[str, str]:
    if not language:
        return text, text
    code = []
    bare = []
    depth = 0
    # Some lexers end a comment only at a line feed.
    for _, kind, value in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n"):
        if language == "python" and kind is Punctuation:
            depth += (value in "([{") - (value in ")]}")
        # Pygments takes any long string that begins a line for a docstring, also an argument.
        if kind is String.Doc and depth > 0:
            kind = String
        if _is_comment(kind, value):
            value = _blank(value)
        code.append(value)
        bare.append(_blank(value) if is_token_subtype(kind, String) else value)
    return "".join(code)[:-1], "".join(bare)[:-1]


def _is_comment(kind: _TokenType, value: str) -> bool:
    if is_token_subtype(kind, String.Doc):
        return True
    is_directive = kind in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang) or value.startswith("//go:")
    return is_token_subtype(kind, Comment) and not is_directive


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
