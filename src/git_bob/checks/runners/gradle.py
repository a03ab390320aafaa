"""Reading what the hook for Gradle writes, and finding the file of each test's class."""

import json
import posixpath
import re
from functools import cache
from typing import Any

from git_bob.checks.files import Files
from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners.report import Report, Unreadable

_SUFFIXES = (".java", ".kt", ".groovy", ".scala")
# Gradle's names for a failure in the code around a class's tests.
_WHOLE_CLASS = ("classMethod", "initializationError", "executionError")


def read(text: str, files: Files, report: Report) -> None:
    """Enter the results of one test task."""
    # A crash can leave half of the last line.
    lines = text.split("\n")[:-1]
    try:
        _enter([json.loads(line) for line in lines], files, report)
    except (ValueError, LookupError, TypeError) as error:
        raise Unreadable from error


def class_of(case: Case) -> str:
    """The outermost class of a test."""
    return case.suite.rpartition("/")[2]


def _enter(records: list[dict[str, Any]], files: Files, report: Report) -> None:
    folder = posixpath.normpath(records[0]["folder"])
    ended = records[-1].get("event") == "end"

    @cache
    def file_of(outer: str) -> str:
        return _locate(outer, folder, files)

    results = []
    running: dict[Case, None] = {}
    for record in records[1:]:
        if record["event"] == "end":
            continue
        outer, *inner = str(record["class"] or "").split("$")
        name = str(record["name"])
        is_group = name in _WHOLE_CLASS
        names = tuple(inner) if is_group else (*inner, name.removesuffix("()"))
        # Two modules can each have a class of the same name.
        case = Case(posixpath.normpath(f"{folder}/{outer}"), names, file=file_of(outer), runner="gradle")
        if record["event"] == "begin":
            running[case] = None
            continue
        running.pop(case, None)
        results.append(Result(case, Status(record["status"]), record["message"], float(record["seconds"]), is_group))

    if not ended:
        report.problem = "a Gradle module did not compile, or ended before its tests did"
        # When a process dies, Gradle calls the last test that it heard of skipped. That need not be the culprit.
        while results and results[-1].status is Status.SKIPPED:
            results.pop()
    for result in [*results, *(Result(case, Status.LOST) for case in running)]:
        report.add(result)


def _locate(name: str, folder: str, files: Files) -> str:
    """The file of a class in a module. In Kotlin, neither its folder nor its name need follow from the class."""
    simple = name.rpartition(".")[2]
    prefix = "" if folder == "." else f"{folder}/"
    for tail in (name.replace(".", "/"), simple):
        found = [path for suffix in _SUFFIXES for path in files.ending_with(tail + suffix) if path.startswith(prefix)]
        if found:
            return _nearest(found, prefix)
    declaration = re.compile(rf"\b(?:class|object) {re.escape(simple)}\b")
    sources = [path for path in files.containing(simple) if path.startswith(prefix) and path.endswith(_SUFFIXES)]
    return _nearest([path for path in sources if declaration.search(files.text(path))], prefix)


def _nearest(paths: list[str], prefix: str) -> str:
    """Of some files, one in the module's own tests, before one in a module below it."""
    return min(paths, key=lambda path: (not path.startswith(f"{prefix}src/test/"), len(path), path), default="")
