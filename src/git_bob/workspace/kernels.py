"""Starting a Jupyter kernel in the sandbox."""

import shlex
import sys
from pathlib import Path

from git_bob.core.errors import ToolError
from git_bob.core.log import log
from git_bob.sandbox import inside
from git_bob.workspace.prepare import install_wheels, installed_python, prepare
from git_bob.workspace.workspace import Workspace


class Kernels:
    """Makes sure, once, that the project's Python can run a kernel."""

    def __init__(self, workspace: Workspace) -> None:
        prepare(workspace)
        python = installed_python(workspace)
        version, packages = python.version, python.packages
        # The bot's own ipykernel has compiled parts, which only serve the same version of Python.
        if version and "ipykernel" not in packages and not version.startswith("{}.{}.".format(*sys.version_info)):
            try:
                with workspace.job.budget.clock(running=False):
                    install_wheels(workspace, ["ipykernel"])
            except ToolError as error:
                log.warning("%s", error)
                workspace.job.note("ipykernel could not be installed, so Python ran without the project's packages.")

    def command(self, *arguments: str) -> str:
        """The shell command that runs `inside/kernel.py`."""
        program = (Path(inside.__file__).parent / "kernel.py").read_text(encoding="utf-8")
        return shlex.join(["exec", sys.executable, "-I", "-c", program, *arguments])
