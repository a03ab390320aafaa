"""Whether a test fails for the reported reason, or for a mistake of its own."""

import re
from collections.abc import Collection

from git_bob.checks.results import Result, Status
from git_bob.checks.source.new_names import frames, is_compile_error

ASSERTION = "AssertionError"

_NAME = r"(?:[A-Z]\w*)?(?:Error|Exception|Warning|Iteration|Interrupt|Exit)"
_ANY_ERROR = r"(?:[\w<>]+\.)*(?P<name>[A-Z]\w+)(?::(?P<words>.*)|$)"
_RAISED = (
    # The first of pytest's marked lines, the line that ends a traceback, and an error as Node and Java print it.
    re.compile(rf"(?m)(?:\A|^(?!E ).*\n)E +(?:{_ANY_ERROR}|assert\b)"),
    re.compile(rf'(?m)^  File ".*\n(?:    .*\n)*{_ANY_ERROR}'),
    re.compile(rf"(?m)^ *(?:\w+\.)*(?P<name>{_NAME})(?: \[\w+\])?(?::(?P<words>.*)|$)"),
)
_ASSERTIONS = ("Failed", "AssertionFailedError", "ComparisonFailure", "Error", "JestAssertionError")
_NEVER_GOT_THERE = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "ClassNotFoundException")
_COMMON_MISTAKES = ("AttributeError", "TypeError", "NameError", "ReferenceError", "FileNotFoundError")
_NOT_LOADED = re.compile(r"fixture '.*' not found|Cannot find (?:module|package)|command not found|No module named")


def error_of(failure: Result) -> str:
    """Name the kind of a failure. One that names no error is a failed assertion."""
    if failure.status is Status.LOST:
        return "crash or hang"
    return _raised(failure)[0]


def why_unrelated(failure: Result, report: str, test_files: Collection[str]) -> str:
    """Say why a failure is not the reported one, or nothing if it may be."""
    if failure.status is Status.LOST and not failure.group:
        return ""
    error, words = _raised(failure)
    is_named = error != ASSERTION and re.search(rf"\b{error}\b", report) is not None
    # The end of a message often holds a path, which differs from the reporter's.
    opening = " ".join(words.split()).partition(" (")[0][:60]
    if is_named and opening and opening in " ".join(report.split()):
        return ""
    not_loaded = _NOT_LOADED.search(failure.message) or is_compile_error(failure.message)
    if failure.group or not_loaded or error in _NEVER_GOT_THERE:
        return "it does not load, so it never gets to the bug"
    if error == ASSERTION:
        return ""
    places = [path for path, _ in frames(failure.message)]
    is_its_own = bool(places) and all(_is_one_of(path, test_files) for path in places)
    if is_its_own and (error in _COMMON_MISTAKES or not is_named):
        return f"its own code raises {error}, with a message that the report does not have"
    reported = set(re.findall(rf"\b{_NAME}\b", report)) - {"Error", "Exception", "Warning", "Exit", "Iteration"}
    if reported and not is_named:
        return f"it fails with {error}, and the report names {', '.join(sorted(reported))}"
    return ""


def _raised(failure: Result) -> tuple[str, str]:
    """Give the name and the message of the error that has ended a test."""
    for pattern in _RAISED:
        found = list(pattern.finditer(failure.message))
        if not found:
            continue
        last = found[-1]
        if last["name"] is None or last["name"] in _ASSERTIONS:
            return ASSERTION, ""
        return last["name"], last["words"] or ""
    return ASSERTION, ""


def _is_one_of(path: str, files: Collection[str]) -> bool:
    return any(f"/{path}".endswith(f"/{file}") for file in files)
