"""Running commands without a sandbox: because the settings say so, or with a person's yes."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from git_bob.core.files import remove
from git_bob.sandbox import host
from git_bob.sandbox.spec import LIMITS, CommandSpec, Launch

DECLINED = "The person at the terminal did not allow this."

_TOOLCHAIN_FOLDERS = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "PYTHONUSERBASE": ".local"}


class Unconfined:
    """No confinement but the allow-list environment. Only `sandbox.kind: none` selects it."""

    name = "none"
    caveat = "Commands ran unconfined, because `sandbox.kind` is `none`."

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to start a shell command in the tree, with links in the place of mounts."""
        home = spec.home or spec.tmp / "home"
        home.mkdir(exist_ok=True)
        _link_mounts(spec, home)
        # The command's home is a private one, so toolchains must be told where the real one is.
        environment = {name: str(Path.home() / folder) for name, folder in _TOOLCHAIN_FOLDERS.items()}
        environment |= host.variables(network=True)
        environment |= {"HOME": str(home), "TMPDIR": str(spec.tmp)}
        environment |= spec.variables
        bash = shutil.which("bash") or "bash"
        return Launch([bash, "-c", LIMITS, command], spec.tree, environment)


def _link_mounts(spec: CommandSpec, home: Path) -> None:
    for place, source in spec.mounts.items():
        link = spec.tree / place
        if place != source and place.is_relative_to(Path.home()):
            link = home / place.relative_to(Path.home())
        if link != source and not link.exists():
            remove(link)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)


class Asking(Unconfined):
    """For systems that have no sandbox: the person at the terminal allows each command."""

    name = "asking"
    caveat = "This system has no sandbox: each command needs your yes and runs unconfined. A no counts as a failure."

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.ask = ask
        self._answers: dict[str, bool] | None = None

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Within this block, each command is asked about once, however often it runs."""
        self._answers = {}
        try:
            yield
        finally:
            self._answers = None

    def allows(self, code: str) -> bool:
        """Ask the person whether some code may run. The code is shown whole, as a cut could hide what it does."""
        own = shlex.quote((Path(__file__).parent / "inside/kernel.py").read_text(encoding="utf-8"))
        shown = code.replace(own, "<git-bob's program that starts a Jupyter kernel>")
        answer = self.ask(f"{shown}\n\nRun this with your rights, outside any sandbox? [y/N]")
        return answer.lower() in ("y", "yes")

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to start a shell command or, after a no, one that fails and says so."""
        answers = {} if self._answers is None else self._answers
        if command not in answers:
            answers[command] = self.allows(command)
        if not answers[command]:
            return super().launch(f"echo {DECLINED}; exit 126", spec)
        return super().launch(command, spec)
