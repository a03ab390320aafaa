"""Makes unittest's runner, which Django's uses too, record each test, and run only the selected ones."""

from __future__ import annotations

import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from git_bob_records import Recorder, shorten

_STATUS_AFTER = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def install(runner_class: Any) -> None:
    """Wrap `TextTestRunner.run`."""
    plain_run = runner_class.run

    def run(runner: Any, suite: Any) -> Any:
        if "GIT_BOB_RESULTS" not in os.environ:
            return plain_run(runner, suite)
        recorder = Recorder("unittest")
        make_result = runner._makeResult
        runner.failfast = False
        runner._makeResult = lambda: _Listener(recorder).listen(make_result())
        _select(suite, recorder)
        for test in _tests_in(suite):
            recorder.write("plan", **_place(test))
        result = plain_run(runner, suite)
        if recorder.wanted is not None:
            # The selected tests may belong to a later step, and unittest fails where it has run none.
            result.testsRun = max(result.testsRun, 1)
        recorder.close()
        return result

    runner_class.run = run


def _parts(suite: Any) -> list[Any] | None:
    """What a suite holds, or None for a single test. Django's parallel suite has `subsuites`."""
    return getattr(suite, "subsuites", getattr(suite, "_tests", None))


def _tests_in(suite: Any) -> Iterator[Any]:
    parts = _parts(suite)
    if parts is None:
        yield suite
    for part in parts or ():
        yield from _tests_in(part)


def _select(suite: Any, recorder: Recorder) -> bool:
    """Take out the tests that are not selected, and say whether this one stays."""
    parts = _parts(suite)
    if parts is None:
        place = _place(suite)
        return bool(recorder.wants(place["file"], place["names"])) or not place["names"]
    parts[:] = [part for part in parts if _select(part, recorder)]
    return True


def _place(test: Any) -> dict[str, Any]:
    """The file and the names of a test, as pytest would give them."""
    kind = type(test)
    if hasattr(test, "_dt_test"):
        return {"file": _real(test._dt_test.filename), "names": [test._dt_test.name], "doctest": True}
    # Stands for a module that could not be imported, or that skipped itself.
    if kind.__module__ == "unittest.loader":
        return {"file": _file_of(test._testMethodName), "names": [], "group": True}
    # Stands for a fixture, as in "setUpClass (module.Class)".
    fixture = re.fullmatch(r"\w+(Class|Module) \((.*)\)", getattr(test, "description", "") or "")
    if kind.__name__ == "_ErrorHolder" and fixture:
        module, _, name = fixture[2].rpartition(".")
        if fixture[1] == "Module":
            return {"file": _file_of(fixture[2]), "names": [], "group": True}
        return {"file": _file_of(module), "names": [name], "group": True}
    name = test.id().rpartition(f"{kind.__qualname__}.")[2]
    return {"file": _file_of(kind.__module__), "names": [kind.__qualname__, name]}


def _file_of(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file:
        package = sys.modules.get(module.rpartition(".")[0])
        spec = PathFinder.find_spec(module, getattr(package, "__path__", None))
        file = spec.origin if spec else None
    return _real(file or module.replace(".", "/") + ".py")


def _real(file: str) -> str:
    return str(Path(file).resolve())


class _Listener:
    """Follows what a result object is told."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.clock = time.monotonic
        self.running: dict[str, Any] | None = None
        self.statuses: list[str] = []
        self.message = ""
        self.began = 0.0

    def listen(self, result: Any) -> Any:
        for method in ("startTest", "stopTest", "addSubTest", *_STATUS_AFTER):
            setattr(result, method, self._wrapped(method, getattr(result, method)))
        return result

    def _wrapped(self, method: str, plain: Callable[..., object]) -> Callable[..., object]:
        def wrapper(test: Any, *more: Any) -> object:
            if method == "startTest":
                self._start(test)
            elif method == "stopTest":
                self._stop()
            elif method != "addSubTest":
                self._add(test, _STATUS_AFTER[method], more[0] if more else None)
            elif more[1] is not None:
                self._add(test, "failed", more[1])
            return plain(test, *more)

        return wrapper

    def _start(self, test: Any) -> None:
        self.running = _place(test)
        self.statuses = []
        self.message = ""
        self.began = self.clock()
        self.recorder.write("begin", **self.running)

    def _add(self, test: Any, status: str, error: object) -> None:
        alone = self.running is None
        if alone:
            self._start(test)
        self.statuses.append(status)
        if status == "failed" and isinstance(error, tuple):
            self.message += "".join(traceback.format_exception(*error))
        elif status == "skipped" and isinstance(error, str):
            self.message += f"{error}\n"
        if alone:
            self._stop()

    def _stop(self) -> None:
        if self.running is None:
            return
        status = next((name for name in ("failed", "passed") if name in self.statuses), "skipped")
        seconds = self.clock() - self.began
        self.recorder.write("result", status=status, message=shorten(self.message), seconds=seconds, **self.running)
        self.running = None
