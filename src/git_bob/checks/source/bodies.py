"""Finding the code of one test in its file."""

import re
from dataclasses import dataclass
from functools import lru_cache

from git_bob.checks.results import Case
from git_bob.checks.source import embedded
from git_bob.checks.source.code import (
    JAVASCRIPT,
    end_of_brackets,
    language_of,
    parse_python,
    skeleton,
    without_comments,
)

_JS_CALL = re.compile(r"\b(?:[xf]?(?:describe|it|test)|context|suite|specify)(?:\.(?!each)\w+)*\s*\(")
_R_CALL = re.compile(r"(?<![\w.$])(?:test_that|describe|it)\s*\((?:\s*desc\w*\s*=)?")
_TITLE = re.compile(r"""\s*(["'`])((?:\\.|(?!\1).)*)\1""", re.DOTALL)
_FUNCTION = re.compile(r"\b(?:func|fn|fun|void|function)\s+(\w+)\s*\([^{};]*\{")
# Languages in which a test is a call with a title.
_TITLED = {"r": _R_CALL, **dict.fromkeys(JAVASCRIPT, _JS_CALL)}


@dataclass(frozen=True)
class Span:
    """Whole lines of a file, counted from 1."""

    first: int
    last: int

    def of(self, text: str) -> str:
        """These lines of a text."""
        return "\n".join(_lines(text)[self.first - 1 : self.last])


def span_of(case: Case, text: str) -> Span | None:
    """Where a test stands in the text of its file. One whose name is made at run time is not found."""
    if not case.names:
        return None
    if case.runner.endswith("doctest"):
        return _doctest(case, text)
    names = case.family.names
    if language_of(case.file) not in ("python", *_TITLED):
        names = (names[-1].rpartition("::")[2].partition("(")[0],)
    spans = spans_in(case.file, text)
    if names in spans:
        return spans[names]
    # A test can be inherited, or stand in a group whose name is made at run time.
    namesakes = [span for other, span in spans.items() if other[-1] == names[-1]]
    return namesakes[0] if len(namesakes) == 1 and not _has_group(spans, names) else None


def tests_in(path: str, text: str) -> dict[str, list[str]]:
    """What looks like a test in a file, by its name, with the words of its code."""
    spans = spans_in(path, text)
    code = without_comments(path, text)
    groups = {names[:-1] for names in spans}
    found = {}
    for names, span in spans.items():
        if names not in groups and (language_of(path) in _TITLED or "test" in names[-1].lower()):
            found["::".join(names)] = span.of(code).split()
    return found


def _has_group(spans: dict[tuple[str, ...], Span], names: tuple[str, ...]) -> bool:
    """Whether the test's own group is written out with tests, so that a namesake elsewhere is another test."""
    return any(other[:-1] == names[:-1] for other in spans)


def _doctest(case: Case, text: str) -> Span | None:
    name = case.names[0].replace("::", ".")
    found = [
        region
        for region in embedded.regions(case.file, text, doctests=True)
        if region.attached and (not region.name or f".{name}".endswith(f".{region.name}"))
    ]
    best = max(found, key=lambda region: len(region.name), default=None)
    return _span(text, best.start, best.end - 1) if best and best.end > best.start else None


@lru_cache(maxsize=64)
def _lines(text: str) -> list[str]:
    return text.split("\n")


@lru_cache(maxsize=64)
def spans_in(path: str, text: str) -> dict[tuple[str, ...], Span]:
    """Where each function or test of a file stands, by the names that lead to it."""
    language = language_of(path)
    if language == "python":
        return _python_spans(text)
    bare = skeleton(path, text)
    if language in _TITLED:
        return _titled_spans(text, bare, _TITLED[language])
    spans: dict[tuple[str, ...], Span] = {}
    for function in _FUNCTION.finditer(bare):
        span = _span(text, function.start(), end_of_brackets(bare, function.end() - 1))
        # Rust's modules can each have a test of the same name.
        first = spans.get((function[1],), span).first
        spans[function[1],] = Span(first, span.last)
    return spans


def _python_spans(text: str) -> dict[tuple[str, ...], Span]:
    tree = parse_python(text)
    spans = {}
    for name, node in embedded.python_definitions(tree) if tree else ():
        spans[tuple(name.split("."))] = Span(embedded.first_line(node), node.end_lineno or node.lineno)
    return spans


def _titled_spans(text: str, bare: str, calls: re.Pattern[str]) -> dict[tuple[str, ...], Span]:
    spans: dict[tuple[str, ...], Span] = {}
    open_groups: list[tuple[str, int]] = []
    for call in calls.finditer(bare):
        title = _TITLE.match(text, call.end())
        if not title:
            continue
        open_groups = [(name, end) for name, end in open_groups if end > call.start()]
        end = end_of_brackets(bare, bare.index("(", call.start()))
        open_groups.append((re.sub(r"\\([\"'`\\])", r"\1", title[2]), end))
        names = tuple(name for name, _ in open_groups)
        span = _span(text, call.start(), end)
        spans[names] = Span(spans.get(names, span).first, span.last)
    return spans


def _span(text: str, start: int, end: int) -> Span:
    first = text.count("\n", 0, start) + 1
    return Span(first, first + text.count("\n", start, end))
