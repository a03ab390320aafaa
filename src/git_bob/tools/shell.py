"""Tools that run programs."""

from git_bob.core.errors import ToolError
from git_bob.core.text import duration, some
from git_bob.workspace.prepare import Preparer, install_wheels, prepare
from git_bob.workspace.workspace import Workspace

COMMAND_SECONDS = 300
MAX_COMMAND_LENGTH = 100_000


def check_command(command: str) -> None:
    """Refuse what the system would not take as an argument."""
    if "\0" in command or len(command.encode()) > MAX_COMMAND_LENGTH:
        raise ToolError("The command is too long or holds a NUL character. Write a script to a file, and run that.")


def run(workspace: Workspace, command: str) -> str:
    """Run a bash command in the repository's root, without input. Each command starts afresh, and only files in the
    repository and in $TMPDIR last. Put scratch files in $TMPDIR."""
    check_command(command)
    prepare(workspace)
    lines = [workspace.helper(Preparer).news()]
    before = set(workspace.new_files())
    ran = workspace.run(command, COMMAND_SECONDS)
    lines.append(ran.output.rstrip())
    lines.append(f"[Stopped after {duration(COMMAND_SECONDS)}.]" if ran.code is None else f"[Exit code {ran.code}.]")
    if not ran.passed and workspace.blocked(ran.output):
        lines.append("[Commands have no network. For Python packages, use install_packages.]")
    if made := [path for path in workspace.new_files() if path not in before]:
        lines.append(f"[New files, which count as part of your change unless you delete them: {some(made)}]")
    report = "\n".join(filter(None, lines))
    if not ran.passed:
        raise ToolError(report)
    return report


def install_packages(workspace: Workspace, names: list[str]) -> str:
    """Install Python packages for this run, by name, such as ["numpy", "pandas==2.2.3"]. If the project comes to
    depend on one, add it to the project's requirements too."""
    prepare(workspace)
    with workspace.job.budget.clock(running=False):
        return install_wheels(workspace, names)
