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
        return Asking(ask) if ask else "this system has no sandbox, and no terminal at which to allow each command"
    empty = scratch / "probe"
    empty.mkdir(exist_ok=True)
    kinds = {
        "bubblewrap": lambda: _bubblewrap(checkout, scratch, empty),
        "landlock": lambda: _landlock(checkout, scratch, empty, private),
    }
    reasons = []
    for kind in kinds if settings.kind == "auto" else [settings.kind]:
        if not isinstance(found := kinds[kind](), str):
            return found
        reasons.append(found)
    return ", and ".join(reasons)


def _bubblewrap(checkout: Path, scratch: Path, empty: Path) -> Sandbox | str:
    program = shutil.which("bwrap")
    if not program:
        return "bubblewrap is not installed"
    sandbox = Bubblewrap(str(Path(program).absolute()), checkout, scratch)
    probe = run(sandbox, "true", CommandSpec(empty, empty), seconds=20)
    return sandbox if probe.passed else f"bubblewrap does not work here ({probe.output.strip()})"


def _landlock(checkout: Path, scratch: Path, empty: Path, private: Sequence[Path]) -> Sandbox | str:
    sandbox = Landlock(landlock_abi(), checkout, scratch, private)
    if obstacle := sandbox.obstacle():
        return obstacle
    probe = run(sandbox, sandbox.self_test(), CommandSpec(empty, empty, lasting=True), seconds=20)
    return sandbox if probe.passed else f"Landlock failed its self-test ({probe.output.strip()})"
