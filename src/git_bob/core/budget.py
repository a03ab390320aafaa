"""What a request has spent, and the limits and signals that end it."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from git_bob.core.chat import Usage
from git_bob.core.errors import Stopped
from git_bob.core.settings import Limits
from git_bob.core.text import count, duration


class Interrupts:
    """Turns a signal into `Stopped`, but never in the middle of publishing."""

    def __init__(self) -> None:
        self._allowed = False
        self._pending = ""
        self.listening = False
        # Why the job must end, once a signal has said so.
        self.cancelled = ""

    def listen(self) -> None:
        """Take over the signals with which a runner or a person cancels a job."""
        self.listening = True
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda got, _: self._cancel(signal.Signals(got)))

    def _cancel(self, received: signal.Signals) -> None:
        self.cancelled = f"The job was cancelled ({received.name})."
        self.stop(self.cancelled)

    def stop(self, reason: str) -> None:
        """End the run now, or as soon as that is safe."""
        self._pending = reason
        self._raise_pending()

    def hold(self) -> None:
        """From here on there is work to lose: only a block that asks for it is interrupted."""
        self._allowed = False

    def _raise_pending(self) -> None:
        if self._allowed and self._pending:
            # A second signal must not interrupt the saving of the work.
            reason, self._pending, self._allowed = self._pending, "", False
            raise Stopped(reason)

    @contextmanager
    def allowed(self, allow: bool = True) -> Iterator[None]:
        """Let signals interrupt this block, or hold them back until a later block lets them."""
        before, self._allowed = self._allowed, allow
        try:
            self._raise_pending()
            yield
        finally:
            self._allowed = before
        self._raise_pending()


@dataclass
class Budget:
    """Counts steps, tokens, cost and the model's working time against the limits."""

    limits: Limits = field(default_factory=Limits)
    interrupts: Interrupts = field(default_factory=Interrupts)
    started: float = field(default_factory=time.monotonic)
    steps: int = 0
    images: int = 0
    usage: Usage = field(default_factory=Usage)
    _tokens: int = 0
    _worked: float = 0
    _working_since: float | None = None

    def spend(self, usage: Usage, estimate: int = 0) -> None:
        """Count one reply. Where its provider reports no tokens, the estimate counts towards the limit."""
        self.steps += 1
        self._tokens += 0 if usage.tokens else estimate
        self.add(usage)

    def add(self, usage: Usage) -> None:
        """Count tokens and cost that are no step, such as a picture's."""
        so_far = self.usage
        self._tokens += usage.tokens
        self.usage = Usage(
            so_far.input + usage.input,
            so_far.output + usage.output,
            so_far.cache_read + usage.cache_read,
            so_far.cache_write + usage.cache_write,
            so_far.cost if usage.cost is None else (so_far.cost or 0) + usage.cost,
            so_far.guessed_cost + usage.guessed_cost,
        )

    def check(self) -> None:
        """Raise `Stopped` if a limit is reached."""
        if self.steps >= self.limits.steps:
            raise Stopped(_reached(count(self.limits.steps, "step"), "steps"))
        self.check_spending()

    def check_spending(self) -> None:
        """The same, for every limit but the steps."""
        limits = self.limits
        if self._tokens >= limits.tokens:
            raise Stopped(_reached(count(limits.tokens, "token"), "tokens"))
        if self._dollars >= limits.cost:
            raise Stopped(_reached(f"${limits.cost:.2f}" + ", by an estimate" * bool(self.usage.guessed_cost), "cost"))
        if self._seconds_left() <= 0:
            raise Stopped(self._out_of_time())

    @property
    def _dollars(self) -> float:
        return (self.usage.cost or 0) + self.usage.guessed_cost

    def share_used(self) -> float:
        """How much of the tightest limit is spent, from 0 to 1."""
        limits = self.limits
        spent = (self.steps / limits.steps, self._tokens / limits.tokens, self._dollars / limits.cost)
        return max(*spent, 1 - self._seconds_left() / (limits.minutes * 60))

    @contextmanager
    def clock(self, running: bool = True) -> Iterator[None]:
        """Count this block as the model's time, or pause the count for the program's own set-up and checks."""
        before = self._working_since is not None
        self._set_clock(running)
        try:
            yield
        finally:
            self._set_clock(before)

    def _set_clock(self, running: bool) -> None:
        now = time.monotonic()
        if self._working_since is not None:
            self._worked += now - self._working_since
        self._working_since = now if running else None
        # Without a timer signal, as on Windows or in somebody else's program, the limit is checked between steps.
        if self.interrupts.listening and hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, lambda *_: self.interrupts.stop(self._out_of_time()))
            signal.setitimer(signal.ITIMER_REAL, max(self._seconds_left(), 0) if running else 0)

    def _seconds_left(self) -> float:
        running = 0 if self._working_since is None else time.monotonic() - self._working_since
        return self.limits.minutes * 60 - self._worked - running

    def _out_of_time(self) -> str:
        return _reached(duration(self.limits.minutes * 60), "minutes")


def _reached(amount: str, key: str) -> str:
    return f"The run reached its limit of {amount} (`limits.{key}` in `.git-bob.yml`)."
