"""Reading the JSON that jest and vitest write."""

import json
from typing import Any

from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners.report import Report, Unreadable

_STATUS = {"passed": Status.PASSED, "failed": Status.FAILED}


def read(text: str, runner: str, report: Report) -> None:
    """Enter the results."""
    try:
        for suite in json.loads(text)["testResults"]:
            _enter(suite, runner, report)
    except (ValueError, LookupError, TypeError) as error:
        raise Unreadable from error


def _enter(suite: dict[str, Any], runner: str, report: Report) -> None:
    file = str(suite["name"])
    tests = suite["assertionResults"]
    for test in tests:
        # Old versions of vitest begin with an empty title.
        names = (*filter(None, map(str, test["ancestorTitles"])), str(test["title"]))
        status = _STATUS.get(test["status"], Status.SKIPPED)
        # jest's `test.failing` is expected to fail.
        if status is Status.PASSED and test.get("failing"):
            status = Status.SKIPPED
        message = "\n".join(test.get("failureMessages") or ())
        seconds = (test.get("duration") or 0) / 1000
        report.add(Result(Case(file, names, file=file, runner=runner), status, message, seconds))
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        case = Case(file, file=file, runner=runner)
        report.add(Result(case, Status.FAILED, str(suite.get("message", "")), group=True))
