"""Running commands on trees: side by side where the sandbox allows it, and never twice by accident."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Protocol

from git_bob.checks.files import Files
from git_bob.checks.results import COMMAND, NO_TESTS, Case, Run, Status
from git_bob.checks.runners.collect import collect
from git_bob.checks.runners.install import START, install_hooks
from git_bob.checks.workers import Workers
from git_bob.core.log import log
from git_bob.core.text import duration, one_line
from git_bob.git.store import Store
from git_bob.sandbox.process import CommandResult

MAX_WORKERS = 4
MAX_RESTARTS = 3

_WORKERS = max(2, min(os.cpu_count() or 1, MAX_WORKERS))


class Export(Protocol):
    """Fresh files of a tree in `root`, and the folder `tmp` that a command knows as `$TMPDIR`."""

    @property
    def root(self) -> Path: ...

    @property
    def tmp(self) -> Path: ...

    def run(self, command: str, seconds: float, cancel: Event) -> CommandResult:
        """Run a shell command in the root, until it ends, its time runs out, or `cancel` is set."""


class Sandbox(Protocol):
    """Where checks run."""

    @property
    def separate(self) -> bool:
        """Whether two commands can run at once without meeting each other."""

    @property
    def environment(self) -> str:
        """A name for what is installed. Results are void once it changes."""

    def hides(self, path: str) -> bool:
        """Whether a file is kept from commands and reports."""

    def export(self, tree: str) -> AbstractContextManager[Export]:
        """The files of a tree, for one command."""


@dataclass(frozen=True)
class Order:
    """What to run. Without a `selection`, all of the command's tests run. Another `attempt` is another run.

    `skips_linters` is for a run of selected tests, of which only those tests' results count.
    """

    command: str
    tree: str
    selection: frozenset[Case] | None = None
    attempt: int = 0
    seconds: float = field(default=0, compare=False)
    skips_linters: bool = field(default=False, compare=False)

    def only(self, cases: Iterable[Case]) -> "Order":
        """The same, for some tests."""
        selection = frozenset(cases)
        return replace(self, selection=None if COMMAND in selection else selection)


class Runs:
    """Runs orders, and keeps their results. An order without `seconds` has the time limit `timeout`.

    `elsewhere` may have, for a tree, a way to run in a second environment. What passes in either has passed.
    `folders` names the folder of some commands' projects. A tree without it has no such tests, which is no failure.
    """

    def __init__(self, store: Store, sandbox: Sandbox, timeout: float) -> None:
        self.store = store
        self.sandbox = sandbox
        self.timeout = timeout
        self.elsewhere: dict[str, Callable[[Order], Run]] = {}
        self.folders: dict[str, str] = {}
        self._workers = Workers(_WORKERS)
        self._runs: dict[Order, Future[Run]] = {}
        self._files: dict[str, Files] = {}
        self._environment = sandbox.environment
        self._cancel = Event()

    @property
    def workers(self) -> int:
        """How many orders run at once."""
        return _WORKERS if self.sandbox.separate else 1

    def files(self, tree: str) -> Files:
        """The files of a tree."""
        return self._files.setdefault(tree, Files(self.store, tree))

    def start(self, *orders: Order) -> None:
        """Begin orders in the background, where the sandbox keeps them apart. Elsewhere they wait for `get`."""
        if self._environment != self.sandbox.environment:
            self._forget()
        for order in orders:
            if self.workers > 1 and order not in self._runs:
                self._runs[order] = self._workers.submit(order.tree, partial(self._run, order, self._cancel))

    def get(self, order: Order) -> Run:
        """What an order showed."""
        self.start(order)
        if order not in self._runs:
            done: Future[Run] = Future()
            done.set_result(self._run(order, self._cancel))
            self._runs[order] = done
        run = self._runs[order].result()
        if order.tree in self.elsewhere and run.has_failures and not run.timed_out:
            return run.with_passes_of(self.elsewhere[order.tree](order))
        return run

    def get_all(self, orders: list[Order]) -> list[Run]:
        """What some orders showed."""
        self.start(*orders)
        return [self.get(order) for order in orders]

    def close(self) -> None:
        """End what still runs."""
        self._forget()
        self._workers.close()

    def _forget(self) -> None:
        self._cancel.set()
        for run in self._runs.values():
            run.cancel()
        self._runs = {}
        self._cancel = Event()
        self._environment = self.sandbox.environment

    def _run(self, order: Order, cancel: Event) -> Run:
        """Run an order. After a crash, go on with the tests that the runner did not get to."""
        if self._lacks_the_project(order):
            return Run(0, obstacle=NO_TESTS)
        run = self._run_once(order, cancel)
        for _ in range(MAX_RESTARTS):
            if not (run.problem and run.having(Status.LOST, Status.FAILED)) or run.timed_out or cancel.is_set():
                break
            waiting = set(run.having(Status.NOT_RUN))
            if not waiting:
                break
            rest = self._run_once(order.only(waiting), cancel)
            if not rest.results:
                break
            # A runner that cannot select has run the others again.
            later = {
                case: result for case, result in rest.results.items() if case in waiting or case not in run.results
            }
            run = replace(run, results=run.results | later, problem=rest.problem, went_on=False)
        return run

    def _lacks_the_project(self, order: Order) -> bool:
        folder = self.folders.get(order.command, ".")
        return folder != "." and not any(path.startswith(f"{folder}/") for path in self.files(order.tree).paths)

    def _run_once(self, order: Order, cancel: Event) -> Run:
        with self.sandbox.export(order.tree) as export:
            hooks = install_hooks(export.tmp, order.selection, order.skips_linters)
            ended = export.run(START + order.command, order.seconds or self.timeout, cancel)
            run = collect(order.command, ended, export.root, hooks, self.files(order.tree))
        if not cancel.is_set():
            _log(order, run)
        return run


def _log(order: Order, run: Run) -> None:
    ending = run.problem or run.obstacle or f"exit code {run.code}"
    if run.results and not run.problem:
        ending = (
            f"{len(run.having(Status.PASSED))} passed, {sum(result.failed for result in run.results.values())} failed"
        )
    line = f"Check on {order.tree[:8]}: {one_line(order.command)}: {ending}, {duration(run.seconds)}"
    if order.selection is None:
        log.info("%s", line)
    else:
        log.debug("%s, for %d selected tests", line, len(order.selection))
    log.debug("%s", run.output)
