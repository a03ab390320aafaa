"""Reading the events of `go test -json`."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from git_bob.checks.files import Files
from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners.report import Report

_STATUS = {"run": Status.LOST, "pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
_FUNCTION = re.compile(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")
_PANIC = re.compile(r"(?m)^(?:panic|fatal error): ")
_PROGRESS = re.compile(r"\s*(?:=== [A-Z]+|--- (?:PASS|SKIP):) ")
# Before Go 1.24, this line is no event.
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")


@dataclass
class _Package:
    """The events of one package, by test. The package's own have the empty name."""

    statuses: dict[str, Status] = field(default_factory=dict)
    output: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    seconds: dict[str, float] = field(default_factory=dict)


def read(text: str, files: Files, report: Report) -> None:
    """Enter the results, and the output as people know it."""
    packages: dict[str, _Package] = defaultdict(_Package)
    building = []
    shown = []
    for line in text.splitlines(keepends=True):
        event = _event(line)
        output = str(event.get("Output", ""))
        if not _PROGRESS.match(output):
            shown.append(output)
        if "Package" not in event:
            building.append(output)
            continue
        package = packages[event["Package"]]
        name = event.get("Test", "")
        package.output[name] += output
        if event["Action"] in _STATUS:
            package.statuses[name] = _STATUS[event["Action"]]
            package.seconds[name] = event.get("Elapsed", 0)
    for path, package in packages.items():
        _enter(path, package, "".join(building), _functions(path, files), report)
    report.output += "".join(shown)


def _event(line: str) -> dict[str, Any]:
    if line.startswith('{"'):
        try:
            return {"Action": "", **json.loads(line)}
        except ValueError:
            return {"Output": line}
    not_built = _NOT_BUILT.match(line)
    return {"Action": "fail", "Package": not_built[1], "Output": line} if not_built else {"Output": line}


def _enter(path: str, package: _Package, building: str, functions: dict[str, str], report: Report) -> None:
    def case(name: str) -> Case:
        names = tuple(name.split("/"))
        return Case(path, names, file=functions.get(names[0], ""), runner="go")

    tests = {name: status for name, status in package.statuses.items() if name}
    failed = {name for name, status in tests.items() if status in (Status.FAILED, Status.LOST)}
    groups = _parents(set(tests))
    failed_groups = _parents(failed)
    for name, status in tests.items():
        # A panic in a subtest is printed under its parent.
        message = package.output[name] + (package.output[name.partition("/")[0]] if "/" in name else "")
        own = Status.PASSED if name in failed_groups else status
        report.add(Result(case(name), own, message, package.seconds[name], group=name in groups))

    if package.statuses.get("") is Status.FAILED and not failed:
        message = building + package.output[""]
        report.add(Result(Case(path, runner="go"), Status.FAILED, message, group=True))
    elif Status.LOST in tests.values() or any(_PANIC.search(package.output[name]) for name in failed):
        for name in functions.keys() - tests.keys() - {"TestMain"}:
            report.add(Result(case(name), Status.NOT_RUN))
            report.problem = "go test ended before its tests did"


def _parents(names: set[str]) -> set[str]:
    return {str(parent) for name in names for parent in PurePosixPath(name).parents}


def _functions(package: str, files: Files) -> dict[str, str]:
    """The test functions of a package, with their files."""
    folders = []
    for manifest in files.named("go.mod"):
        module = re.search(r'(?m)^module\s+"?([^\s"]+)', files.text(manifest))
        if module and f"{package}/".startswith(f"{module[1]}/"):
            folders.append(PurePosixPath(manifest).parent / package.removeprefix(module[1]).lstrip("/"))
    paths = [path for path in files.paths if path.endswith("_test.go") and PurePosixPath(path).parent in folders]
    return {name: path for path in sorted(paths) for name in _FUNCTION.findall(files.text(path))}
