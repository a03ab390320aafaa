"""Starting a Jupyter kernel in the sandbox."""

import shlex
import sys
from pathlib import Path

from git_bob.core.errors import ToolError
from git_bob.core.log import log
from git_bob.core.notes import Notes
from git_bob.environment.preparer import Preparer
from git_bob.sandbox import inside

_PROGRAM = Path(inside.__file__).with_name("kernel.py")


class Kernels:
    """Gives the commands that start kernels, and first makes sure that the project's Python can run one."""

    def __init__(self, preparer: Preparer, notes: Notes) -> None:
        self._preparer = preparer
        self._notes = notes
        self._is_ready = False

    def for_notebook(self, path: str) -> str:
        """Give the shell command that runs a notebook, which it finds in `$TMPDIR/notebook.json`."""
        return self._command("notebook", path) + ' "$TMPDIR/notebook.json"'

    def for_session(self, source: Path, skipped: list[str]) -> str:
        """Give the shell command for a session that works on a copy of a folder, without some of its paths."""
        return self._command("session", str(source), *skipped)

    def prepare_session(self) -> None:
        """Make the Python environment before a session starts, so that it sees packages which are installed later."""
        self._make_ready()
        self._preparer.begin_python()

    def _command(self, *arguments: str) -> str:
        self._make_ready()
        return shlex.join(["exec", sys.executable, "-I", "-c", _PROGRAM.read_text(encoding="utf-8"), *arguments])

    def _make_ready(self) -> None:
        if self._is_ready:
            return
        self._preparer.wait()
        python = self._preparer.installed_python()
        # The bot's own ipykernel has compiled parts, which only serve the same version of Python.
        is_same_version = python.version.startswith(f"{sys.version_info.major}.{sys.version_info.minor}.")
        if python.version and not is_same_version and "ipykernel" not in python.packages:
            try:
                self._preparer.install_wheels(["ipykernel"])
            except ToolError as error:
                log.warning("%s", error)
                self._notes.add("ipykernel could not be installed, so Python ran without the project's packages.")
        self._is_ready = True
