"""A pytest plugin that records each test, runs on after failures, and runs only the selected tests."""

from __future__ import annotations

import fnmatch
import os
import re
from pathlib import Path
from typing import Any

import pytest
from git_bob_records import Recorder, shorten


def pytest_load_initial_conftests(args: list[str]) -> None:
    """Take back the JUnit file that `start.sh` asks for, so that the project's own is written."""
    folder = os.environ.get("GIT_BOB_RESULTS")
    if folder:
        args[:] = [word for word in args if word != f"--junitxml={folder}/pytest.xml"]
        os.environ.pop("PYTEST_ADDOPTS", None)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    """Begin to record, unless a test has started this pytest."""
    if "GIT_BOB_RESULTS" not in os.environ:
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.option.tbstyle = "short"
    plugin = Reporter(config)
    version = int(pytest.__version__.partition(".")[0])
    if plugin.recorder.wanted is not None:
        # pytest-xdist's workers would not know the selection.
        config.option.dist = "no"
        if version >= 7:
            config.pluginmanager.register(_Narrowing({case[0] for case in plugin.recorder.wanted}))
    elif version >= 8:
        config.pluginmanager.register(_Pruning())
    config.pluginmanager.register(plugin)


class Reporter:
    """The hooks of one session."""

    def __init__(self, config: Any) -> None:
        self.root = str(Path(str(config.rootdir)).resolve())
        self.collect_only = config.option.collectonly
        self.recorder = Recorder("pytest")
        self.reports: dict[str, list[Any]] = {}

    def _place(self, node: str) -> dict[str, Any]:
        path, _, inside = node.partition("::")
        function, bracket, parameters = inside.partition("[")
        names = function.split("::") if inside else []
        if bracket:
            names[-1] += bracket + parameters
        return {"file": os.path.normpath(f"{self.root}/{path}"), "names": names}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.recorder.wants(**self._place(item.nodeid))]

    def pytest_collection_finish(self, session: Any) -> None:
        if not self.collect_only:
            for item in session.items:
                self.recorder.write("plan", **self._place(item.nodeid))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            place = self._place(report.nodeid)
            message = shorten(_why_skipped(report) if report.skipped else report.longreprtext)
            self.recorder.write("result", status=report.outcome, message=message, group=True, **place)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.recorder.write("begin", **self._place(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.setdefault(report.nodeid, []).append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        reports = self.reports.pop(nodeid, [])
        if reports and all(report.outcome != "rerun" for report in reports):
            self._record(nodeid, reports)

    def _record(self, node: str, reports: list[Any]) -> None:
        failures = [report for report in reports if report.failed]
        calls = [report for report in reports if report.when == "call"]
        if failures:
            status = "failed"
        elif calls and calls[-1].passed and not hasattr(calls[-1], "wasxfail"):
            status = "passed"
        else:
            status = "skipped"
        message = "\n".join(f"{report.longreprtext}\n{report.capstderr[-2000:]}" for report in failures[:3])
        if status == "skipped":
            message = "".join(_why_skipped(report) for report in reports if report.skipped)
        self.recorder.write(
            "result",
            status=status,
            message=shorten(message),
            seconds=sum(report.duration for report in reports),
            doctest=str(reports[0].location[2]).startswith("[doctest]"),
            **self._place(node),
        )

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        # What pytest-xdist says of a worker that crashed.
        for node, reports in self.reports.items():
            if any(report.failed for report in reports):
                self._record(node, reports)
        # The selected tests may belong to a later step, as in `pytest unit && pytest integration`.
        if self.recorder.wanted is not None and session.exitstatus == 5:
            session.exitstatus = 0
        self.recorder.close()


def _why_skipped(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"Expected to fail. {report.wasxfail}".strip()
    # That of a skip is its file, its line and its reason.
    reason = report.longrepr[2] if isinstance(report.longrepr, (tuple, list)) else ""
    return re.sub(r"^Skipped:? ?", "", reason)


class _Narrowing:
    """Keeps pytest out of the files and folders that hold no selected test."""

    def __init__(self, files: set[str]) -> None:
        self.places = {place for file in map(Path, files) for place in (file, *file.parents)}
        self.names = {place.name for place in self.places}

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if collection_path.name == "__init__.py":
            return None
        # The name comes first, as a folder can have thousands of entries, and resolving is slow.
        if collection_path.name in self.names and self.places & {collection_path, collection_path.resolve()}:
            return None
        return True


class _Pruning:
    """Keeps pytest out of the folders in which it would collect nothing. Finding that out takes it 0.1 ms a file.

    Since version 8, pytest does not ask about the way to a path on its command line.
    """

    @pytest.hookimpl(trylast=True)
    def pytest_ignore_collect(self, collection_path: Path, config: Any) -> bool | None:
        if not collection_path.is_dir() or _has_other_collectors(config):
            return None
        patterns = ["conftest.py", *config.getini("python_files")]
        patterns += config.getoption("doctestglob", None) or ["test*.txt"]
        if config.getoption("doctestmodules", False):
            patterns.append("*.py")
        # Such a pattern is for the whole path.
        if any("/" in pattern for pattern in patterns) or _may_hold(collection_path, patterns):
            return None
        return True


def _has_other_collectors(config: Any) -> bool:
    """Whether a plugin or a `conftest.py` could take any file or folder for a test."""
    hooks = config.pluginmanager.hook
    collectors = hooks.pytest_collect_file.get_hookimpls() + hooks.pytest_collect_directory.get_hookimpls()
    return any(collector.plugin_name not in ("main", "python", "doctest") for collector in collectors)


def _may_hold(folder: Path, patterns: list[str]) -> bool:
    """Whether a name below a folder fits a pattern, or a link leads on to another folder."""
    for parent, folders, files in os.walk(folder):
        if any(fnmatch.filter(files, pattern) for pattern in patterns):
            return True
        if any(Path(parent, name).is_symlink() for name in folders):
            return True
    return False
