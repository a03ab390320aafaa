"""Reading the `.trs` file that automake's `make check` leaves for each test program."""

import re
from pathlib import PurePosixPath

from git_bob.checks.results import Case, Result, Status

_RESULT = re.compile(r"(?m)^:test-result: *(\w+)")


def result_of(path: PurePosixPath, text: str, log: str) -> Result | None:
    """How a program ended, if the file says so. One that speaks TAP has several results there, and is one test."""
    outcomes = set(_RESULT.findall(text))
    if not outcomes:
        return None
    folder = "/".join(path.parent.parts)
    case = Case(folder, (path.stem,), runner="junit")
    if outcomes & {"FAIL", "XPASS", "ERROR"}:
        return Result(case, Status.FAILED, log)
    return Result(case, Status.PASSED if "PASS" in outcomes else Status.SKIPPED)
