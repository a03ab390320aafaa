"""Signals that end a job, held back while there is work to lose."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from git_bob.core.errors import Stopped


def in_main_thread() -> bool:
    """Say whether this is the one thread in which Python handles signals."""
    return threading.current_thread() is threading.main_thread()


class Interrupts:
    """Turns a signal into `Stopped`, in the blocks that allow it.

    A cancelled job stays cancelled: every later block that allows interrupts ends at once. Other threads cannot be
    interrupted, and read `cancelled` between their steps.
    """

    def __init__(self) -> None:
        self.listening = False
        # Why the job must end, once a signal has said so.
        self.cancelled = ""
        self._pending = ""
        self._allowed = False

    def listen(self) -> None:
        """Take over the signals with which a runner or a person cancels a job."""
        self.listening = True
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)

    def cancel(self, reason: str) -> None:
        """End all work, now or as soon as that is safe."""
        self.cancelled = reason
        self._raise_if_due()

    def stop(self, reason: str) -> None:
        """End the current block, now or as soon as that is safe."""
        self._pending = reason
        self._raise_if_due()

    def hold(self) -> None:
        """Hold signals back for the rest of the current block, as there is work to lose."""
        if in_main_thread():
            self._allowed = False

    def allowed(self) -> AbstractContextManager[None]:
        """Let signals interrupt a block."""
        return self._block(allowed=True)

    def held(self) -> AbstractContextManager[None]:
        """Hold signals back until a block has ended."""
        return self._block(allowed=False)

    @contextmanager
    def _block(self, allowed: bool) -> Iterator[None]:
        if not in_main_thread():
            yield
            return
        before = self._allowed
        self._allowed = allowed
        try:
            self._raise_if_due()
            yield
        finally:
            self._allowed = before
        self._raise_if_due()

    def _on_signal(self, number: int, _: object) -> None:
        self.cancel(f"The job was cancelled ({signal.Signals(number).name}).")

    def _raise_if_due(self) -> None:
        reason = self.cancelled or self._pending
        if reason and self._allowed and in_main_thread():
            self._pending = ""
            # A second signal must not interrupt the saving of the work.
            self._allowed = False
            raise Stopped(reason)
