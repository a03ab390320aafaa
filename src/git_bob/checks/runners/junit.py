"""Reading JUnit XML, which ctest and most other runners can write."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from git_bob.checks.files import Files
from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners import testthat
from git_bob.checks.runners.report import Report, Unreadable

_SUFFIXES = (".py", ".java", ".kt", ".scala", ".groovy", ".rb", ".php", ".cs")


def read(data: bytes, runner: str, files: Files, report: Report) -> None:
    """Enter the results."""
    from junitparser import JUnitXml, JUnitXmlError

    # The root of testthat's report has no attributes.
    r_suites = testthat.Suites(files) if b"<testsuites>" in data[:200] else None
    expectations = []
    try:
        for suite in JUnitXml.fromstring(data):
            for test in suite:
                result = _result(test, runner, files)
                cases = _testthat_cases(test, r_suites) if r_suites else []
                expectations += [replace(result, case=case, group=not case.names) for case in cases]
                if not cases:
                    report.add(result)
    except (SyntaxError, ValueError, JUnitXmlError) as error:
        raise Unreadable from error
    for result in testthat.by_test(expectations):
        report.add(result)


def _testthat_cases(test: Any, suites: testthat.Suites) -> list[Case]:
    remark = " ".join(entry.message or "" for entry in test.result)
    return suites.cases_of(test.classname or "", test.name or "", remark)


def _result(test: Any, runner: str, files: Files) -> Result:
    name = test.name or ""
    group = test.classname or ""
    attributes = test._elem.attrib
    if test.is_failure or test.is_error:
        status = Status.FAILED
    elif test.is_skipped or attributes.get("status") in ("disabled", "notrun", "skipped"):
        status = Status.SKIPPED
    else:
        status = Status.PASSED
    reasons = [f"{entry.message or ''}\n{entry.text or ''}" for entry in test.result]
    if status is Status.FAILED:
        reasons.append(test.system_out or "")
    message = "\n".join(reasons).strip()
    if runner == "ctest":
        return Result(Case("", (name,), runner=runner), status, message, test.time or 0)

    # pytest's word for a file that it could not import.
    if not group and "collection failure" in message:
        file = _locate(name, files)[0] or name
        return Result(Case(file, file=file, runner=runner), status, message, group=True)
    file, inner = _locate(group, files)
    # Surefire's entry for a class whose set-up failed, or that is skipped as a whole.
    if file and name in ("", group) and status is not Status.PASSED:
        return Result(Case(file, tuple(inner), file=file, runner=runner), status, message, group=True)
    if file:
        return Result(Case(file, (*inner, name), file=file, runner=runner), status, message, test.time or 0)
    named = str(PurePosixPath(attributes.get("file", "")))
    case = Case(group, (name,), file=named if named in files.paths else "", runner=runner)
    return Result(case, status, message, test.time or 0)


def _locate(dotted: str, files: Files) -> tuple[str, list[str]]:
    """The file that a name such as `tests.test_io.Reader` or `io.Test$Inner` leads to, and the rest of the name."""
    parts = dotted.replace("$", ".").split(".")
    for length in range(len(parts), 0, -1):
        for suffix in _SUFFIXES:
            found = files.ending_with("/".join(parts[:length]) + suffix)
            if len(found) == 1:
                return found[0], parts[length:]
    return "", []
