"""From a command's end, and the files that it left, to a `Run`."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.results import NO_TESTS, Run, Status
from git_bob.checks.runners import automake, cargo, go, gradle, jest, junit, records
from git_bob.checks.runners.report import Report, Unreadable
from git_bob.core.text import clip, duration, printable
from git_bob.sandbox.process import CommandResult

MAX_FILE_SIZE = 200_000_000
MAX_OUTPUT = 16_000

_END = "\ngit-bob: end\n"
_RUNNER = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:-m|npx|run|exec)\s+|\s-m\s*)(?:\S*/)?(pytest|unittest|jest|vitest|mocha|ctest)(?![\w./-])"
    r"|\b(go test|cargo test|node --test)\b"
)
_MAVEN_TESTS = re.compile(r"\bmvn [^;&|]*(?<!\S)test(?!\S)")
_JUNIT_NAME = re.compile(r"(?i)junit|xunit|^TEST-|^test[-_]?(?:results?|reports?)\.xml$")
_REPORT_NAME = re.compile(r"(?i)^(?:results?|reports?)\.xml$")
_NOT_SEARCHED = {".git", "node_modules", ".venv", "git-bob"}


def collect(command: str, ended: CommandResult, root: Path, hooks: Path, files: Files) -> Run:
    """What a command showed. `root` holds the tree that it ran in, and `hooks` is the folder of `install_hooks`."""
    report = Report()
    inside_root = _read(hooks / "root").decode(errors="replace").rstrip("\n")
    reports = sorted(_regular_files(hooks / "results"), key=lambda file: file.stat().st_mtime_ns)
    if not reports:
        written = list(_written_files([root, hooks.parent], hooks / "start.sh"))
        reports = [file for file in written if _is_junit(file) and not _is_a_copy(file, root, files)]
        if not reports:
            _enter_automake(written, root, report)
    for file in reports:
        _enter(file, inside_root, files, report)

    output = _relative(clip(report.output, MAX_OUTPUT) if report.output else ended.output, inside_root)
    results = {}
    for case, result in report.results.items():
        lost_without_a_word = result.status is Status.LOST and not result.message
        results[case] = replace(result, message=output if lost_without_a_word else printable(result.message))
    problem = _problem(command, ended, report, bool(reports))
    obstacle = "" if results or problem else _obstacle(command, ended, bool(reports))
    run = Run(ended.code, output, ended.seconds, results, problem, obstacle, went_on=_is_regular(hooks / "excused"))
    # What `go_on` in `shim.sh` took for a failed test was none, so the command did fail for another reason.
    if run.went_on and run.code == 0 and not any(result.failed for result in results.values()):
        return replace(run, code=1)
    return run


def _enter(file: Path, inside_root: str, files: Files, report: Report) -> None:
    kind = file.suffix[1:]
    data = _read(file)
    text = data.decode(errors="replace")
    if not data:
        report.problem = f"{file.name if kind == 'xml' else kind} was left without results"
        return
    try:
        if kind in ("xml", "ctest"):
            junit.read(data, "ctest" if kind == "ctest" else "junit", files, report)
        elif kind == "records":
            records.read(_relative(text, inside_root), report)
        elif kind == "gradle":
            gradle.read(_relative(text, inside_root), files, report)
        elif kind in ("jest", "vitest"):
            jest.read(_relative(text, inside_root), kind, report)
        else:
            _enter_output(kind, text, inside_root, files, report)
    except Unreadable:
        report.problem = f"the results file {file.name if kind == 'xml' else 'of its test runner'} is broken"


def _enter_automake(written: list[Path], root: Path, report: Report) -> None:
    for file in written:
        if file.suffix == ".trs" and file.is_relative_to(root):
            text, log = (_read(each).decode(errors="replace") for each in (file, file.with_suffix(".log")))
            result = automake.result_of(PurePosixPath(file.relative_to(root)), text, clip(log, MAX_OUTPUT))
            if result:
                report.add(result)


def _enter_output(runner: str, text: str, inside_root: str, files: Files, report: Report) -> None:
    """What `record` in `shim.sh` keeps: the working folder, the output, and a last line."""
    folder, _, output = text.partition("\n")
    output = _relative(output.removesuffix(_END), inside_root)
    if runner == "go":
        go.read(output, files, report)
    elif runner == "cargo":
        cargo.read(output, os.path.relpath(folder, inside_root), files, report)
    if not text.endswith(_END):
        report.problem = f"{runner} test ended before its tests did"


def _relative(text: str, inside_root: str) -> str:
    """Paths as they are in the repository, wherever the sandbox has put it."""
    if not inside_root:
        return text
    return text.replace(f"file://{inside_root}/", "").replace(f"{inside_root}/", "")


def _problem(command: str, ended: CommandResult, report: Report, reported: bool) -> str:
    if ended.code is None:
        return f"it was stopped at its time limit, after {duration(ended.seconds)}"
    if ended.exceeded:
        return f"it was stopped, because it {ended.exceeded}"
    if report.problem:
        return f"{report.problem} (exit code {ended.code})"
    runner = _RUNNER.search(command)
    if runner and ended.passed and not reported:
        return f"it exited with 0, but {runner[1] or runner[2]} left no results"
    return ""


def _obstacle(command: str, ended: CommandResult, reported: bool) -> str:
    """Why a command without results tested nothing at all, if it did not."""
    # With 5, pytest and unittest say that they found nothing to run.
    if reported and (ended.code in (0, 5) or re.search("No test(s| files) found", ended.output)):
        return NO_TESTS
    if ended.passed and _MAVEN_TESTS.search(command):
        return NO_TESTS
    missing = re.search(r"([^\s:]+): (?:command )?not found", ended.output)
    if ended.code == 127 and missing:
        return f"`{missing[1]}` is not installed"
    if ended.code == 1 and ended.output.rstrip().endswith("No module named pytest"):
        return "pytest is not installed"
    return ""


def _written_files(folders: list[Path], marker: Path) -> Iterator[Path]:
    """The files that may hold results, and were written after `marker`. A repository may hold an old one."""
    if not _is_regular(marker):
        return
    began = marker.stat().st_mtime_ns
    for top in folders:
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - _NOT_SEARCHED)
            for file in (Path(folder, name) for name in sorted(names) if name.endswith((".xml", ".trs"))):
                if _is_regular(file) and file.stat().st_mtime_ns > began:
                    yield file


def _is_a_copy(file: Path, root: Path, files: Files) -> bool:
    """Whether a build has only copied a tracked file to another place, as Maven does with the tests' resources."""
    text = _read(file).decode(errors="surrogateescape")
    return any(root / path != file and files.text(path) == text for path in files.named(file.name))


def _is_junit(file: Path) -> bool:
    """By its content, or by its name where it is not XML at all."""
    if file.suffix != ".xml":
        return False
    with file.open("rb") as stream:
        start = stream.read(4096)
    first_element = re.search(rb"<([A-Za-z][\w:-]*)", start)
    if first_element:
        return first_element[1].startswith(b"testsuite")
    return bool(_JUNIT_NAME.search(file.name) or (start and _REPORT_NAME.search(file.name)))


def _regular_files(folder: Path) -> list[Path]:
    return [file for file in folder.glob("*") if _is_regular(file)]


def _is_regular(file: Path) -> bool:
    """A command could leave a link to a secret, or a pipe that never ends."""
    return Path(os.path.realpath(file)) == file and file.is_file() and os.access(file, os.R_OK)


def _read(file: Path) -> bytes:
    if not _is_regular(file) or file.stat().st_size > MAX_FILE_SIZE:
        return b""
    return file.read_bytes()
