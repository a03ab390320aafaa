"""Reading what the hooks for the runners of Python, Node and Julia write: one JSON object a line."""

import json
from typing import Any

from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners.report import Report, Unreadable


def read(text: str, report: Report) -> None:
    """Enter the results. A test that began and never ended is lost, and one that was only planned has not run."""
    # A crash can leave half of the last line.
    lines = text.split("\n")[:-1]
    try:
        _enter([json.loads(line) for line in lines], report)
    except (ValueError, LookupError, TypeError) as error:
        raise Unreadable from error


def _enter(records: list[dict[str, Any]], report: Report) -> None:
    runner = records[0]["runner"]
    waiting: dict[Case, Status] = {}
    stopped_groups = set()
    for record in records[1:]:
        if record["event"] == "end":
            continue
        file = str(record["file"])
        kind = "doctest" if record.get("doctest") else runner
        case = Case(file, tuple(map(str, record["names"])), file=file, runner=kind)
        if record["event"] == "result":
            waiting.pop(case, None)
            seconds = float(record.get("seconds", 0))
            group = bool(record.get("group"))
            report.add(Result(case, Status(record["status"]), str(record["message"]), seconds, group))
            if group and record["status"] != "passed":
                stopped_groups.add(case)
        else:
            waiting[case] = Status.LOST if record["event"] == "begin" else Status.NOT_RUN

    ended = records[-1]["event"] == "end"
    waiting = {case: status for case, status in waiting.items() if stopped_groups.isdisjoint(case.groups())}
    # mocha plans the tests that `--grep` leaves out, and those after a hook that failed. So does tape, with `only`.
    if ended and runner in ("mocha", "tape"):
        return
    # Of the test sets that were open at a crash, the innermost was running.
    if runner == "julia":
        waiting = dict(list(waiting.items())[-1:])
    for case, status in waiting.items():
        report.add(Result(case, status))
    if waiting or not ended:
        report.problem = f"{runner} ended before its tests did"
