"""Choosing a sandbox, and running a command in it."""

import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from git_bob.core.settings import SandboxSettings
from git_bob.sandbox import process
from git_bob.sandbox.bubblewrap import Bubblewrap
from git_bob.sandbox.landlock.confine import landlock_abi
from git_bob.sandbox.landlock.launcher import Landlock
from git_bob.sandbox.spec import CommandSpec, Sandbox
from git_bob.sandbox.unconfined import Asking, Unconfined

HOW_TO_GET_ONE = (
    "Install bubblewrap (`apt-get install bubblewrap`) on Linux and allow it user namespaces, "
    "or use Linux 6.7 or later with Landlock on"
)
OR_DO_WITHOUT = f"{HOW_TO_GET_ONE}, or accept the risk with `sandbox: {{kind: none}}` in `.git-bob.yml`."


def run(sandbox: Sandbox, command: str, spec: CommandSpec, seconds: float) -> process.CommandResult:
    """Run a shell command to its end."""
    launch = sandbox.launch(command, spec)
    try:
        return process.run(
            launch.argv, launch.cwd, launch.environment, seconds, supervised=launch.supervised, bounds=spec.bounds
        )
    finally:
        if launch.afterwards:
            launch.afterwards()


def choose(
    settings: SandboxSettings,
    checkout: Path,
    scratch: Path,
    ask: Callable[[str], str] | None = None,
    private: Sequence[Path] = (),
    system: str = sys.platform,
) -> Sandbox | str:
    """The sandbox to use, or the reason why there is none. `private` names more that commands must not read."""
    if settings.kind == "none":
        return Unconfined()
    if system != "linux":
        if settings.kind != "auto":
            return f"{settings.kind} needs Linux"
        if ask:
            return Asking(ask)
        return "this system has no sandbox, and no terminal at which to allow each command"

    empty = scratch / "probe"
    empty.mkdir(exist_ok=True)
    reasons = []
    if settings.kind in ("auto", "bubblewrap"):
        found = _bubblewrap(checkout, scratch, empty)
        if not isinstance(found, str):
            return found
        reasons.append(found)
    if settings.kind in ("auto", "landlock"):
        found = _landlock(checkout, scratch, empty, private)
        if not isinstance(found, str):
            return found
        reasons.append(found)
    return ", and ".join(reasons)


def _bubblewrap(checkout: Path, scratch: Path, empty: Path) -> Sandbox | str:
    """Bubblewrap if a command runs in it, or else the reason why not."""
    program = shutil.which("bwrap")
    if not program:
        return "bubblewrap is not installed"
    sandbox = Bubblewrap(str(Path(program).absolute()), checkout, scratch)
    probe = run(sandbox, "true", CommandSpec(empty, empty), seconds=20)
    if not probe.passed:
        return f"bubblewrap does not work here ({probe.output.strip()})"
    return sandbox


def _landlock(checkout: Path, scratch: Path, empty: Path, private: Sequence[Path]) -> Sandbox | str:
    """Landlock if it passes its self-test, or else the reason why not."""
    sandbox = Landlock(landlock_abi(), checkout, scratch, private)
    obstacle = sandbox.obstacle()
    if obstacle:
        return obstacle
    probe = run(sandbox, sandbox.self_test(), CommandSpec(empty, empty, lasting=True), seconds=20)
    if not probe.passed:
        return f"Landlock failed its self-test ({probe.output.strip()})"
    return sandbox
