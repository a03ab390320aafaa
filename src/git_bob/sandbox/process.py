"""Running a program within a time limit, and keeping only the two ends of its output."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from git_bob.core.text import join_cut
from git_bob.sandbox.resources import Bounds, Watch

KEPT_BYTES = 16_000
# As a shell reports SIGKILL.
KILLED = 137


@dataclass(frozen=True)
class CommandResult:
    """How a command ended. `code` is None if its time ran out, and `exceeded` says which other bound it passed."""

    code: int | None
    output: str
    seconds: float
    exceeded: str = ""

    @property
    def passed(self) -> bool:
        """Whether it exited with 0."""
        return self.code == 0


class _OutputReader(threading.Thread):
    """Reads a stream to its end, and keeps only its two ends."""

    def __init__(self, stream: IO[bytes], kept: int) -> None:
        super().__init__(daemon=True)
        self.stream = stream
        self.half = kept // 2
        self.head = b""
        self.tail = b""
        self.size = 0

    def run(self) -> None:
        with self.stream:
            while chunk := os.read(self.stream.fileno(), 1 << 20):
                self.size += len(chunk)
                room = self.half - len(self.head)
                self.head += chunk[:room]
                rest = chunk[room:]
                self.tail = (self.tail + rest[-self.half :])[-self.half :]

    def text(self) -> str:
        """What was read, with a note in the place of a middle that was cut."""
        missing = self.size - len(self.head) - len(self.tail)
        if not missing:
            return (self.head + self.tail).decode(errors="replace")
        return join_cut(self.head.decode(errors="replace"), missing, self.tail.decode(errors="replace"))


class Supervisor(subprocess.Popen[bytes]):
    """A program that ends its own children and then clears up, so it is asked to end and never killed."""

    def begin(self) -> None:
        """Send the byte that it waits for."""
        assert self.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            os.write(self.stdin.fileno(), b"\n")


def run(
    argv: Sequence[str],
    cwd: Path,
    environment: Mapping[str, str],
    seconds: float,
    kept: int = KEPT_BYTES,
    supervised: bool = False,
    bounds: Bounds | None = None,
) -> CommandResult:
    """Run a program without input. When it ends, so does everything in its process group."""
    began = time.monotonic()
    start = Supervisor if supervised else subprocess.Popen
    process = start(
        argv,
        cwd=cwd,
        env=environment,
        stdin=subprocess.PIPE if supervised else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout is not None
    output = _OutputReader(process.stdout, kept)
    # Popen.wait with a timeout polls, which adds up to 50 ms to every command.
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        kill(process)

    timer = threading.Timer(seconds, expire)
    watch = None
    try:
        if bounds:
            watch = watched(process, bounds)
        output.start()
        timer.start()
        if isinstance(process, Supervisor) and process.stdin:
            # Only now may it move files: from here on, an interruption waits for it to put them back.
            with process.stdin:
                process.begin()
        code = process.wait()
    finally:
        timer.cancel()
        if watch:
            watch.over.set()
        kill(process)
        process.wait()
    output.join(timeout=2)
    elapsed = time.monotonic() - began
    if watch and watch.exceeded:
        text = f"{output.text()}\n[Stopped, because it {watch.exceeded}.]"
        return CommandResult(KILLED, text, elapsed, watch.exceeded)
    if expired.is_set():
        return CommandResult(None, output.text(), elapsed)
    return CommandResult(code, output.text(), elapsed)


def watched(process: subprocess.Popen[bytes], bounds: Bounds) -> Watch:
    """Begin to watch a process, which is ended if it passes a bound."""
    watch = Watch(process.pid, bounds, lambda: kill(process))
    watch.start()
    return watch


def kill(process: subprocess.Popen[bytes]) -> None:
    """End a process and its group."""
    if isinstance(process, Supervisor):
        process.terminate()
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
