"""The model's working time. Set-up and checks do not count towards it."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from git_bob.core.errors import limit_reached
from git_bob.core.interrupts import Interrupts, in_main_thread
from git_bob.core.text import duration


class Clock:
    """A stopwatch that interrupts the work when it reaches `limit` seconds."""

    def __init__(self, interrupts: Interrupts | None = None, limit: float = math.inf) -> None:
        self.interrupts = interrupts or Interrupts()
        self.limit = limit
        self._worked = 0.0
        self._running_since: float | None = None

    @property
    def seconds_left(self) -> float:
        """The time until the limit."""
        left = self.limit - self._worked
        if self._running_since is not None:
            left -= time.monotonic() - self._running_since
        return left

    @property
    def out_of_time(self) -> str:
        """The message for a run that has reached the limit."""
        return limit_reached(duration(self.limit), "minutes")

    def running(self) -> AbstractContextManager[None]:
        """Count a block as the model's time."""
        return self._block(running=True)

    def paused(self) -> AbstractContextManager[None]:
        """Leave a block out of the model's time."""
        return self._block(running=False)

    @contextmanager
    def _block(self, running: bool) -> Iterator[None]:
        was_running = self._running_since is not None
        self._switch(running)
        try:
            yield
        finally:
            self._switch(was_running)

    def _switch(self, running: bool) -> None:
        now = time.monotonic()
        if self._running_since is not None:
            self._worked += now - self._running_since
        self._running_since = now if running else None
        # Without a timer signal, as on Windows or in somebody else's program, the limit is checked between steps.
        if self.interrupts.listening and in_main_thread() and hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, lambda *_: self.interrupts.stop(self.out_of_time))
            signal.setitimer(signal.ITIMER_REAL, max(self.seconds_left, 0) if running else 0)
