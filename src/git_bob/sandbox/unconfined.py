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


class Unconfined:
    """No confinement but the allow-list environment. Only `sandbox.kind: none` selects it."""

    name = "none"
    caveat = "Commands ran unconfined, because `sandbox.kind` is `none`."

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to run a shell command in a scene."""
        home = spec.home or spec.tmp / "home"
        home.mkdir(exist_ok=True)
        for place, source in spec.mounts.items():
            link = home / place.relative_to(Path.home()) if _in_home(place, source) else spec.tree / place
            if link != source and not link.exists():
                remove(link)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)
        private = {"HOME": str(home), "TMPDIR": str(spec.tmp)}
        toolchains = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "PYTHONUSERBASE": ".local"}
        found = {name: str(Path.home() / folder) for name, folder in toolchains.items()}
        environment = found | host.variables(network=True) | private | dict(spec.variables)
        return Launch([shutil.which("bash") or "bash", "-c", LIMITS, command], spec.tree, environment)


def _in_home(place: Path, source: Path) -> bool:
    return place != source and place.is_relative_to(Path.home())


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
        """Ask. The code is shown whole, as a cut could hide what it does."""
        own = shlex.quote((Path(__file__).parent / "inside/kernel.py").read_text(encoding="utf-8"))
        shown = code.replace(own, "<git-bob's program that starts a Jupyter kernel>")
        return self.ask(f"{shown}\n\nRun this with your rights, outside any sandbox? [y/N]").lower() in ("y", "yes")

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to run a shell command in a scene, or to say that it was declined."""
        answers = {} if self._answers is None else self._answers
        if command not in answers:
            answers[command] = self.allows(command)
        return super().launch(command if answers[command] else f"echo {DECLINED}; exit 126", spec)
