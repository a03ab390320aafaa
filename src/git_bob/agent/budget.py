"""What a request has spent, and the limits that end it."""

from git_bob.core.chat import Usage
from git_bob.core.clock import Clock
from git_bob.core.errors import Stopped, limit_reached
from git_bob.core.interrupts import Interrupts
from git_bob.core.settings import Limits
from git_bob.core.text import count


class Budget:
    """Counts steps, tokens, cost and the model's working time against the limits."""

    def __init__(self, limits: Limits | None = None, interrupts: Interrupts | None = None) -> None:
        self.interrupts = interrupts or Interrupts()
        self.clock = Clock(self.interrupts)
        self.steps = 0
        self.usage = Usage()
        self._estimated_tokens = 0
        self.set_limits(limits or Limits())

    def set_limits(self, limits: Limits) -> None:
        """Put other limits in force."""
        self.limits = limits
        self.clock.limit = limits.minutes * 60

    @property
    def steps_left(self) -> int:
        """How many more replies the model may give."""
        return self.limits.steps - self.steps

    def add_step(self, usage: Usage, estimated_tokens: int = 0) -> None:
        """Count one reply. Where its provider reports no tokens, the estimate counts towards the limit."""
        self.steps += 1
        self.usage += usage
        if not usage.tokens:
            self._estimated_tokens += estimated_tokens

    def check(self) -> None:
        """Raise `Stopped` if the job was cancelled, or a limit is reached."""
        if self.interrupts.cancelled:
            raise Stopped(self.interrupts.cancelled)
        if self.steps_left <= 0:
            raise Stopped(limit_reached(count(self.limits.steps, "step"), "steps"))
        self.check_spending()

    def check_spending(self) -> None:
        """Raise `Stopped` if the limit on tokens, cost or time is reached."""
        if self._tokens >= self.limits.tokens:
            raise Stopped(limit_reached(count(self.limits.tokens, "token"), "tokens"))
        if self._dollars >= self.limits.cost:
            amount = f"${self.limits.cost:.2f}"
            if self.usage.guessed_cost:
                amount += ", by an estimate"
            raise Stopped(limit_reached(amount, "cost"))
        if self.clock.seconds_left <= 0:
            raise Stopped(self.clock.out_of_time)

    def share_used(self) -> float:
        """Say how much of the tightest limit is spent, from 0 to 1."""
        return max(
            self.steps / self.limits.steps,
            self._tokens / self.limits.tokens,
            self._dollars / self.limits.cost,
            1 - self.clock.seconds_left / self.clock.limit,
        )

    @property
    def _tokens(self) -> int:
        return self.usage.tokens + self._estimated_tokens

    @property
    def _dollars(self) -> float:
        return (self.usage.cost or 0) + self.usage.guessed_cost
