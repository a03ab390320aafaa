"""Threads for runs, each of which keeps to one tree while it can."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from git_bob.checks.results import Run


@dataclass(frozen=True)
class _Task:
    tree: str
    run: Callable[[], Run]
    future: Future[Run]


class Workers:
    """Takes runs in their order, but a thread prefers one on the tree of its last.

    The export that it has just left then needs no other files, and a compiler finds its work done.
    """

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._waiting: list[_Task] = []
        self._last_trees: dict[int, str] = {}
        self._lock = threading.Lock()

    def submit(self, tree: str, run: Callable[[], Run]) -> Future[Run]:
        """Begin a run as soon as a thread is free."""
        task = _Task(tree, run, Future())
        with self._lock:
            self._waiting.append(task)
        self._threads.submit(self._work)
        return task.future

    def close(self) -> None:
        """Wait for the runs that were not cancelled."""
        self._threads.shutdown()

    def _work(self) -> None:
        task = self._take()
        if not task.future.set_running_or_notify_cancel():
            return
        try:
            task.future.set_result(task.run())
        except BaseException as error:
            task.future.set_exception(error)

    def _take(self) -> _Task:
        thread = threading.get_ident()
        with self._lock:
            same_tree = [task for task in self._waiting if task.tree == self._last_trees.get(thread)]
            task = (same_tree or self._waiting)[0]
            self._waiting.remove(task)
            self._last_trees[thread] = task.tree
        return task
