"""Writing results one by one, so that a crash loses none. `runners/records.py` reads them."""

from __future__ import annotations

import json
import os
from pathlib import Path

MAX_MESSAGE_LENGTH = 12_000


class Recorder:
    """The records of one test runner. While it is open, tests see the environment as it is without the hooks."""

    def __init__(self, runner: str) -> None:
        self._outer = {name: os.environ.get(name) for name in ("GIT_BOB_RESULTS", "PATH", "PYTHONPATH")}
        hooks = Path(os.environ["GIT_BOB_HOOKS"])
        self._path = Path(os.environ.pop("GIT_BOB_RESULTS"), f"{os.getpid()}-{os.urandom(4).hex()}.records")
        # Opened now, and without Python's file objects: a test may replace those, or the whole file system.
        self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._write = os.write
        self._dumps = json.dumps
        self._getpid = os.getpid
        self._pid = os.getpid()
        for name in ("PATH", "PYTHONPATH"):
            entries = os.environ.pop(name, "").split(os.pathsep)
            kept = os.pathsep.join(entry for entry in entries if not entry.startswith(str(hooks)))
            if kept:
                os.environ[name] = kept
        self.wanted: set[tuple[str, ...]] | None = None
        if (hooks / "selection.json").exists():
            root = (hooks / "root").read_text(encoding="utf-8").rstrip("\n")
            cases = json.loads((hooks / "selection.json").read_text(encoding="utf-8"))
            self.wanted = {(f"{root}/{file}", *names) for file, *names in cases}
        self.write("start", runner=runner)

    def wants(self, file: str, names: list[str]) -> bool:
        """Whether a test is selected, itself or through a group that holds it."""
        if self.wanted is None:
            return True
        return any((file, *names[:length]) in self.wanted for length in range(len(names) + 1))

    def write(self, event: str, **fields: object) -> None:
        """Add one record. A test's forked child adds none."""
        if self._getpid() == self._pid:
            self._write(self._file, (self._dumps({"event": event, **fields}) + "\n").encode())

    def close(self) -> None:
        """Say that the runner got to its end, and let a later one in this process report too."""
        self.write("end")
        for name, value in self._outer.items():
            if value is not None:
                os.environ[name] = value


def shorten(message: str) -> str:
    """The two ends of a long message."""
    if len(message) <= MAX_MESSAGE_LENGTH:
        return message
    return f"{message[: MAX_MESSAGE_LENGTH // 2]}\n[…]\n{message[-MAX_MESSAGE_LENGTH // 2 :]}"
