"""Finding the code of one test in its file."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from git_bob.checks.results import Case
from git_bob.checks.source import embedded, julia
from git_bob.checks.source.code import (
    JAVASCRIPT,
    end_of_brackets,
    language_of,
    skeleton,
    without_comments,
)
from git_bob.core.syntax import parse_python

_JS_CALL = re.compile(r"\b(?:[xf]?(?:describe|it|test)|context|suite|specify)(?:\.(?!each)\w+)*\s*\(")
_R_CALL = re.compile(r"(?<![\w.$])(?:test_that|describe|it)\s*\((?:\s*desc\w*\s*=)?")
_TITLE = re.compile(r"""\s*(["'`])((?:\\.|(?!\1).)*)\1""", re.DOTALL)
_FUNCTION = re.compile(r"\b(?:func|fn|fun|void|function)\s+(\w+)\s*\([^{};]*\{")
# Kotlin and Spock name a function with a sentence.
_SENTENCE = re.compile(r"""\b(?:fun|def|void)\s+([`"'])(.+?)\1\s*\([^{};]*\{""")
# Languages in which a test is a call with a title.
_TITLED = {"r": _R_CALL, **dict.fromkeys(JAVASCRIPT, _JS_CALL)}


@dataclass(frozen=True)
class Span:
    """Whole lines of a file, counted from 1. Those of the `inner` tests are not its own."""

    first: int
    last: int
    inner: tuple["Span", ...] = ()

    def of(self, text: str) -> str:
        """These lines of a text."""
        lines = _lines(text)[self.first - 1 : self.last]
        for span in self.inner:
            for number in range(max(span.first, self.first + 1), min(span.last + 1, self.last)):
                lines[number - self.first] = ""
        return "\n".join(lines)


def span_of(case: Case, text: str) -> Span | None:
    """Where a test stands in the text of its file. One whose name is made at run time is not found."""
    if not case.names:
        return None
    if case.runner.endswith("doctest"):
        return _doctest(case, text)
    names = case.family.names
    spans = spans_in(case.file, text)
    if language_of(case.file) == "julia":
        return _testset(names, spans)
    if language_of(case.file) not in ("python", *_TITLED):
        # A runner may add the types of the parameters, or the number of an input.
        function = re.split(r"[(\[]", names[-1].rpartition("::")[2])[0]
        names = names[-1:] if names[-1:] in spans else (function,)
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
        if names not in groups and (language_of(path) in (*_TITLED, "julia") or "test" in names[-1].lower()):
            found["::".join(names)] = span.of(code).split()
    return found


def _has_group(spans: dict[tuple[str, ...], Span], names: tuple[str, ...]) -> bool:
    """Whether the test's own group is written out with tests, so that a namesake elsewhere is another test."""
    return any(other[:-1] == names[:-1] for other in spans)


def _testset(names: tuple[str, ...], spans: dict[tuple[str, ...], Span]) -> Span | None:
    """The test set whose titles fit most of the names, and most exactly."""
    fitting = [titles for titles in spans if julia.is_named(titles, names)]
    if not fitting:
        return None
    return spans[max(fitting, key=lambda titles: (len(titles), titles[-1] == names[-1]))]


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
    if language == "julia":
        return _julia_spans(text, bare)
    spans: dict[tuple[str, ...], Span] = {}
    if language in ("kotlin", "groovy"):
        for function in _SENTENCE.finditer(without_comments(path, text)):
            spans[function[2],] = _span(text, function.start(), end_of_brackets(bare, function.end() - 1))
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


def _julia_spans(text: str, bare: str) -> dict[tuple[str, ...], Span]:
    places: dict[tuple[str, ...], list[Span]] = {}
    open_sets: list[julia.Block] = []
    for block in julia.testsets_in(text, bare):
        open_sets = [*(outer for outer in open_sets if outer.end > block.start), block]
        titles = tuple(outer.title for outer in open_sets)
        places.setdefault(titles, []).append(_span(text, block.start, block.end))
    spans = {}
    for titles, own in places.items():
        inner = [span for other, found in places.items() if other[:-1] == titles for span in found]
        between = [Span(one.last + 1, following.first - 1) for one, following in pairwise(own)]
        spans[titles] = Span(own[0].first, own[-1].last, (*inner, *between))
    return spans


def _span(text: str, start: int, end: int) -> Span:
    first = text.count("\n", 0, start) + 1
    return Span(first, first + text.count("\n", start, end))
