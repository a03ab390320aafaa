"""Finding the commit at which a test's result has changed."""

import time
from dataclasses import replace

from git_bob.agent.meter import Meter
from git_bob.core.errors import Stopped
from git_bob.core.log import log
from git_bob.publish.triage import History
from git_bob.reproducing.search import Boundary, find_boundary
from git_bob.reproducing.trial import BugTest

MAX_COMMITS_TRIED = 80

_IN_WORDS = {True: "fails", False: "passes", None: "cannot run"}


class Bisection:
    """Searches for at most `seconds`. A signal ends the search, and keeps what it has found."""

    def __init__(self, test: BugTest, meter: Meter, seconds: float) -> None:
        self._test = test
        self._store = test.bench.repository.store
        self._interrupts = meter.budget.interrupts
        self._deadline = time.monotonic() + seconds
        self._was_stopped = False
        self._tried: dict[str, bool | None] = {}

    def run(self) -> History:
        """Search the commits that the branch itself has had, and then a merged branch if that is to blame."""
        tip = self._test.bench.commit
        self._store.fetch_all_of(tip)
        commits = self._store.line("rev-list", "--first-parent", tip).split()
        history = self._conclusion(commits, self._search(commits))
        if history.kind == "found":
            history = replace(history, inner=self._inside(history.commit))
        skipped = [commit for commit, state in self._tried.items() if state is None]
        return replace(history, tried=len(self._tried), skipped=len(skipped))

    def _conclusion(self, commits: list[str], boundary: Boundary) -> History:
        commit = commits[boundary.same]
        if boundary.other is not None:
            other = commits[boundary.other]
            if not boundary.is_exact:
                return History("range", commit, other)
            is_steady = self._is_steady(commit, other)
            if is_steady is None:
                return History("range", commit, other)
            return History("found" if is_steady else "unsteady", commit, other)
        if not boundary.is_complete or self._was_stopped:
            return History("unfinished", commit)
        return History("always" if commit == commits[-1] else "untestable", commit)

    def _inside(self, commit: str) -> str:
        """Give the commit of a merged branch that makes the difference, if one does."""
        parents = self._store.line("rev-parse", f"{commit}^@").split()
        if len(parents) != 2 or not self._may_go_on() or not self._probe(parents[1]):
            return ""
        commits = self._store.line("rev-list", "--first-parent", parents[1], f"^{parents[0]}").split()
        if not commits:
            return ""
        commits += self._store.line("rev-parse", f"{commits[-1]}^@").split()[:1]
        history = self._conclusion(commits, self._search(commits))
        return history.commit if history.kind == "found" else ""

    def _search(self, commits: list[str]) -> Boundary:
        return find_boundary(len(commits), lambda index: self._probe(commits[index]), self._may_go_on)

    def _may_go_on(self) -> bool:
        if self._was_stopped:
            return False
        return time.monotonic() < self._deadline and len(self._tried) < MAX_COMMITS_TRIED

    def _probe(self, commit: str) -> bool | None:
        state = self._is_as_today(commit, attempt=0)
        if not self._was_stopped:
            self._tried[commit] = state
        return state

    def _is_steady(self, commit: str, parent: str) -> bool | None:
        """Run the test once more on both sides of the change. None if that was interrupted."""
        states = (self._is_as_today(commit, attempt=2), self._is_as_today(parent, attempt=2))
        return None if self._was_stopped else states == (True, False)

    def _is_as_today(self, commit: str, attempt: int) -> bool | None:
        try:
            with self._interrupts.allowed():
                fails = self._test.fails_on(commit, attempt)
        except Stopped as stopped:
            self._test.bench.notes.add(f"The search was stopped. {stopped}")
            self._was_stopped = True
            return None
        log.info("On %s the test %s.", commit[:12], _IN_WORDS[fails])
        if fails is None:
            return None
        return fails == self._test.result.failed
