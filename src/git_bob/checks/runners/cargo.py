"""Reading what `cargo test` prints. Its JSON needs a nightly toolchain."""

import re
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.results import Case, Result, Status
from git_bob.checks.runners.report import Report

_TARGET = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (\S+))$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok$|FAILED$|ignored)?")
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_SUMMARY = re.compile(r"(?m)^test result: \w+\. \d+ passed")
_FAILURE = re.compile(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$)")
_STATUS = {"ok": Status.PASSED, "FAILED": Status.FAILED, "ignored": Status.SKIPPED}


def read(text: str, folder: str, files: Files, report: Report) -> None:
    """Enter the results of each test program. cargo ran in `folder`."""
    headers = list(_TARGET.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    for header, end in zip(headers, ends, strict=False):
        section = text[header.end() : end]
        if header[3]:
            _enter_doctests(section, header[3], folder, files, report)
        else:
            _enter_program(section, _target(header[1], header[2], folder, files), files, report)


def _statuses(section: str) -> dict[str, Status]:
    # What a failed test printed comes later, and could look like a result.
    listing = re.split(r"(?m)^(?:failures|successes):$", section)[0]
    failed = section.rpartition("\nfailures:\n")[2].split("\n\n")[0].split("\n")
    statuses = {}
    for name, word in _TEST.findall(listing):
        if word:
            statuses[name] = _STATUS[word]
        elif not _SUMMARY.search(section):
            statuses[name] = Status.LOST
        else:
            # A program that the test started has printed into its line.
            statuses[name] = Status.FAILED if f"    {name}" in failed else Status.PASSED
    return statuses


def _enter_program(section: str, target: str, files: Files, report: Report) -> None:
    statuses = _statuses(section)
    messages = dict(_FAILURE.findall(section))
    crashed = "\nrunning " in section and not _SUMMARY.search(section)
    for name in re.findall(r"thread '([\w:]+)'(?: \(\d+\))? has overflowed its stack", section):
        statuses[name] = Status.LOST
    for name, status in statuses.items():
        case = Case(target, (name,), file=_file_of(name, target, files), runner="cargo")
        report.add(Result(case, status, messages.get(name, section[-2000:] if crashed else "")))
    program = Case(target, file=target, runner="cargo")
    if crashed:
        report.add(Result(program, Status.LOST, section[-4000:], group=True))
        report.problem = f"the tests of {target} crashed"
    elif "\nrunning " not in section and "error: test failed" in section:
        # It has no harness, and so no single tests.
        report.add(Result(program, Status.FAILED, section[-4000:], group=True))


def _enter_doctests(section: str, crate: str, folder: str, files: Files, report: Report) -> None:
    messages = dict(_FAILURE.findall(section))
    found = []
    for name, status in _statuses(section).items():
        parts = _DOCTEST.fullmatch(name)
        if parts:
            file = _target(parts[1], crate, folder, files)
            case = Case(file, (parts[2] or "crate", "doctest"), file=file, runner="cargo doctest")
            found.append((int(parts[3]), Result(case, status, messages.get(name, ""))))
    # A doctest is known by its line, which any change above it moves. So they are numbered in their order instead.
    for _, result in sorted(found, key=lambda pair: pair[0]):
        report.add(result)


def _target(path: str, crate: str, folder: str, files: Files) -> str:
    """The path in the tree of a file that cargo names from its package's folder."""
    candidates = [found for found in files.ending_with(path) if PurePosixPath(found).is_relative_to(folder)]
    for candidate in candidates if len(candidates) > 1 else ():
        manifest = files.text(f"{candidate.removesuffix(path)}Cargo.toml").replace("-", "_")
        if re.search(rf"""(?m)^name\s*=\s*["']{re.escape(crate.replace("-", "_"))}["']""", manifest):
            return candidate
    return min(candidates, key=len, default=path)


def _file_of(name: str, target: str, files: Files) -> str:
    """The file of the innermost module that has one, for a test such as `parser::tests::empty`."""
    modules = name.split("::")[:-1]
    for length in range(len(modules), 0, -1):
        stem = PurePosixPath(target).parent.joinpath(*modules[:length])
        for path in (f"{stem}.rs", f"{stem}/mod.rs"):
            if path in files.paths:
                return path
    return target
