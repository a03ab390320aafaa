"""Ending a command before it exhausts the machine, which would end the job and lose its work.

Control groups need privileges, and a limit on address space breaks Go, Java and Node. So the bot looks, from outside.
"""

import contextlib
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MAX_PROCESSES = 2000
MEMORY_SHARE = 0.8
DISK_RESERVE = 10**9
LOOK_SECONDS = 0.25

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Bounds:
    """A folder on the disk that the command writes to, and its memory in bytes, if the settings name that.

    Once `cancel` is set, nobody waits for the command any more.
    """

    folder: Path
    memory: int | None = None
    cancel: threading.Event | None = None


class Watch(threading.Thread):
    """Calls `stop` when the processes below `root` pass a bound. `exceeded` then says which."""

    def __init__(self, root: int, bounds: Bounds, stop: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.root, self.folder, self.stop = root, bounds.folder, stop
        self.memory = bounds.memory or int(_machine_memory() * MEMORY_SHARE)
        self.reserve = min(DISK_RESERVE, shutil.disk_usage(bounds.folder).free // 2)
        self.shared = _amount("/proc/meminfo", "Shmem")
        self.cancel = bounds.cancel or threading.Event()
        self.exceeded = ""
        self.over = threading.Event()

    def run(self) -> None:
        while not self.over.wait(LOOK_SECONDS):
            self.exceeded = self._look()
            if self.exceeded or self.cancel.is_set():
                self.stop()
                return

    def _look(self) -> str:
        processes = _below(self.root)
        if len(processes) > MAX_PROCESSES:
            return f"ran more than {MAX_PROCESSES:,} processes"
        if self._uses_too_much(processes):
            return f"used more than {self.memory / 10**9:.3g} GB of memory (`sandbox.memory`)"
        # The folder is gone once the job ends.
        with contextlib.suppress(OSError):
            return "nearly filled the disk" * (shutil.disk_usage(self.folder).free < self.reserve)
        return ""

    def _uses_too_much(self, processes: list[int]) -> bool:
        # Files in /dev/shm or in the private home are memory that belongs to no process. Mapped files do not count.
        room = self.memory - max(_amount("/proc/meminfo", "Shmem") - self.shared, 0)
        resident = {process: _amount(f"/proc/{process}/status", "RssAnon") for process in processes}
        if not self.memory or sum(resident.values()) <= room:
            return False
        # Slower, but a page that forked workers share counts once.
        return room < sum(
            _amount(f"/proc/{process}/smaps_rollup", "Pss_Anon", resident[process]) for process in resident
        )


def _read(path: str) -> bytes:
    """Nothing where the process has ended, or the system has no such file."""
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def _amount(path: str, name: str, otherwise: int = 0) -> int:
    found = re.search(rb"(?m)^%s:\s+(\d+) kB" % name.encode(), _read(path))
    return int(found[1]) * 1024 if found else otherwise


def _machine_memory() -> int:
    limits = (int(text) for path in _CONTAINER_LIMITS if (text := _read(path).strip()).isdigit())
    return min([_amount("/proc/meminfo", "MemTotal"), *limits])


def _below(root: int) -> list[int]:
    """A process and its descendants. Both sandboxes adopt orphans, so none leaves this tree."""
    children: dict[int, list[int]] = {}
    for entry in Path("/proc").glob("[0-9]*"):
        if fields := _read(f"{entry}/stat").rpartition(b")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(entry.name))
    found = [root]
    for process in found:
        found += children.pop(process, [])
    return found
